//! The shortest decimal between two numbers, so that a printed threshold is the one in use.

/// The decimal with the fewest digits between `inside`, which it may equal, and `outside`, which it
/// may not. Of several, the one nearest the middle.
pub fn shortest(inside: f64, outside: f64) -> f64 {
    let between = |x: f64| inside.min(outside) <= x && x <= inside.max(outside) && x != outside;
    // The f32 that prints as 0.2 lies above 0.2, so `x <= 0.2` would exclude it and mislead.
    let single = |x: f64| f64::from(x as f32);
    let from_single = single(inside) == inside && single(outside) == outside;
    let fits = |&x: &f64| between(x) && (!from_single || between(single(x)));
    let round = |x: f64, decimals: usize| format!("{x:.decimals$e}").parse().unwrap_or(x);
    let middle = inside / 2.0 + outside / 2.0;
    // Where the decimal nearest the middle is `outside` in disguise, its neighbour may still fit.
    let near = inside * 0.75 + outside * 0.25;
    let rounded = (0..17).flat_map(|decimals| [middle, near, inside].map(|x| round(x, decimals)));
    std::iter::once(0.0).chain(rounded).find(fits).unwrap_or(inside)
}

/// The shortest decimal that parts `inside` from `outside` in single precision as in double. It
/// may equal `inside` only where that is exact in both: at 0, and between whole numbers.
pub fn cut(inside: f64, outside: f64) -> f64 {
    if inside == 0.0 || (inside.fract() == 0.0 && outside.fract() == 0.0) {
        return shortest(inside, outside);
    }
    let (near, far) = (inside as f32, outside as f32);
    let (start, end) = if inside < outside {
        (f64::from(near.next_up()), f64::from(far.next_down()))
    } else {
        (f64::from(near.next_down()), f64::from(far.next_up()))
    };
    let has_room = (start < end) == (inside < outside) && start != end && near != far;
    if has_room && (end - start).is_finite() {
        shortest(start, end)
    } else {
        shortest(inside, outside)
    }
}

/// The decimal with the fewest digits from `one` to `other`, both included.
pub fn roundest(one: f64, other: f64) -> f64 {
    let options = [shortest(one, other), one, other].map(printed);
    options.into_iter().min_by_key(|&option| digits(option)).unwrap_or(one)
}

/// The nearest decimals on both sides of `value` that have up to four digits, and 0.
pub fn roundings(value: f64) -> impl Iterator<Item = f64> {
    let leading = value.abs().max(f64::MIN_POSITIVE).log10().floor() as i32;
    let neighbours = move |digits: i32| {
        let exponent = leading + 1 - digits;
        let count = (value / 10_f64.powi(exponent)).floor();
        [count, count + 1.0].map(|count| format!("{count}e{exponent}").parse().unwrap_or(value))
    };
    (1..=4).flat_map(neighbours).chain([0.0])
}

/// The decimal that a value was read from, although it may have been kept in single precision.
pub fn printed(value: f64) -> f64 {
    let is_single = f64::from(value as f32) == value && value.fract() != 0.0;
    if is_single { (value as f32).to_string().parse().unwrap_or(value) } else { value }
}

/// Whether single precision makes more of `value`, so that `x <= value` would fail for it there.
pub fn rounds_up(value: f64) -> bool {
    f64::from(value as f32) > value
}

/// The number of significant digits; none for 0.
pub fn digits(value: f64) -> usize {
    let text = format!("{value:e}");
    let mantissa = text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit);
    if value == 0.0 { 0 } else { mantissa.count() }
}

/// A threshold that parts `below` from `above` in both precisions, and whether the threshold itself
/// belongs below. It lies between them, unless one of them is shorter than a cut of three digits.
pub fn round_cut(below: f64, above: f64) -> (f64, bool) {
    let between = cut(below, above);
    let (low, high) = (printed(below), printed(above));
    let on_low = (below <= low && low < above && !rounds_up(low)).then_some((low, true));
    let on_high = (below < high && high <= above && !rounds_up(-high)).then_some((high, false));
    let is_whole = below.fract() == 0.0 && above.fract() == 0.0;
    let edges = on_low.into_iter().chain(on_high).filter(|_| digits(between) > 2 && !is_whole);
    let options = std::iter::once((between, true)).chain(edges);
    options.min_by_key(|&(value, _)| digits(value)).unwrap_or((between, true))
}
