//! Every vectorised loop. The instruction set is chosen at run time.
//!
//! Sums keep a fixed number of partial sums and use no fused multiply-add, so all instruction
//! sets give the same bits.

pub mod cross;
pub mod dense;
pub mod lines;
pub mod masked;
pub mod math;
pub mod play;

pub use fearless_simd::Level;

/// The best instruction set of this CPU.
#[inline]
pub fn level() -> Level {
    static LEVEL: std::sync::LazyLock<Level> = std::sync::LazyLock::new(Level::new);
    *LEVEL
}
