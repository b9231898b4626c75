"""The ways in which a fitted estimator leaves Python."""

from typing import Any

from prl_rs._export import lowering, onnx, pmml, sql
from prl_rs._export.program import Program
from prl_rs._model.model import Model


class ExportMixin:
    @property
    def _model(self) -> Model:
        raise NotImplementedError

    def to_sql(
        self,
        table: Any = "data",
        dialect: str = "sqlite",
        output: Any = "prediction",
        *,
        keep: Any = (),
        offset: Any = None,
        exposure: str | None = None,
    ) -> str:
        """A query that scores each row of a table.

        Parameters
        ----------
        table : str or tuple of str, default="data"
            A name, or a tuple such as (schema, name).
        dialect : str, default="sqlite"
            Or "duckdb", "postgres", "snowflake", "bigquery", "spark", "mysql" or "tsql".
        output : str or tuple of str, default="prediction"
            Or "scores" or "probabilities". Those have a column a class, in the order of `classes_`;
            so has a ranker's prediction.
        keep : str or list of str, default=()
            Columns that come first in the result, such as a key.
        offset : str, list of str or 0, optional
            For a model with an offset, its column or columns. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.

        Returns
        -------
        str
            One SELECT statement.
        """
        program = self._lowered(lowering.names_of("output", output), offset, exposure)
        return sql.query(program, table, dialect, keep)

    def to_onnx(self, *, offset: Any = None, exposure: str | None = None) -> Any:
        """The model as an ONNX graph, with a named input for each column that it uses.

        Parameters
        ----------
        offset : str, list of str or 0, optional
            For a model with an offset, its column or columns. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.

        Returns
        -------
        onnx.ModelProto
            Its outputs are "prediction" and, if the model has them, "probabilities".
        """
        others = ["probabilities"] if self._model.task.has_probabilities else []
        return onnx.graph(self._lowered(["prediction", *others], offset, exposure), self._model)

    def to_pmml(self, *, offset: Any = None, exposure: str | None = None) -> str:
        """The model as a PMML 4.4 document.

        Parameters
        ----------
        offset : str, list of str or 0, optional
            For a model with an offset, its column or columns. 0 leaves it out.
        exposure : str, optional
            Or the column of which the offset is the logarithm.

        Returns
        -------
        str
            Its target is `prediction`, and any probabilities are outputs.
        """
        task, outputs = self._model.task, ["prediction"]
        if task.has_probabilities:
            # Where labels compete, an evaluator makes the probabilities of the scores itself.
            outputs = ["scores"] if task.competes else ["prediction", "probabilities"]
        return pmml.document(self._lowered(outputs, offset, exposure), self._model)

    def _lowered(self, outputs: list[str], offset: Any, exposure: Any) -> Program:
        model = self._model
        return lowering.lower(model, outputs, lowering.offset_of(model, offset, exposure))
