//! What can go wrong in the core. Running out of time or iterations is a status, not an error.

use crate::runtime::cancel::checkpoint;

/// A refusal, with the message that the user reads.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or a setting cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The system refused an allocation.
    #[error("{what} needs {}, which does not fit in memory", size(*bytes))]
    Memory {
        /// The structure that was being built.
        what: &'static str,
        /// Its size.
        bytes: u128,
    },
    /// Code that the caller supplied failed; the caller holds the cause.
    #[error("the work was cancelled")]
    Cancelled,
}

fn size(bytes: u128) -> String {
    let megabytes = bytes.div_ceil(1_000_000);
    if megabytes < 1000 {
        format!("{megabytes} MB")
    } else {
        format!("{:.1} GB", bytes as f64 / 1e9)
    }
}

/// The result of a call that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns early with an [`Error::Invalid`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::runtime::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Room for `len` values, or a refusal where `Vec::with_capacity` would abort the process.
///
/// The system grants small requests one by one until it kills the process, so a structure that is
/// built in parts asks for its whole size here first, and drops the answer.
pub fn reserve<T>(len: u128, what: &'static str) -> Result<Vec<T>> {
    let refusal = || Error::Memory { what, bytes: len * size_of::<T>() as u128 };
    let len = usize::try_from(len).map_err(|_| refusal())?;
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| refusal())?;
    Ok(values)
}

/// `len` default values, if there is room for them.
pub fn try_vec<T: Clone + Default>(len: u128, what: &'static str) -> Result<Vec<T>> {
    let mut values = reserve(len, what)?;
    // In steps, since fresh gigabytes take seconds to touch.
    while values.len() < len as usize {
        checkpoint();
        values.resize((len as usize).min(values.len() + (1 << 22)), T::default());
    }
    Ok(values)
}
