"""What the flags of the commands choose among."""

EXPORTS = ("sql", "onnx", "pmml", "xlsx")
#: With their names in `prl_rs.generators`.
GENERATORS = {
    "rules": "Rules",
    "ramps": "Ramps",
    "polynomial": "Polynomial",
    "linear": "Linear",
    "fourier": "RandomFourier",
    "paths": "DecisionPaths",
}
#: The flags that only some tasks take.
TASKS = {
    "classification": ("margin", "nu", "paper", "balanced", "max_points"),
    "regression": ("loss", "quantile", "power", "exposure"),
    "ordinal": ("max_points",),
    "survival": ("event", "entry", "strata", "max_points"),
}
USUAL_REPORT = "report.html"
