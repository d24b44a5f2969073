//! A batch that follows others. It is `joined` to them and `fitted` as one, and then reports on its own documents
//! alone. `drift` tells whether it is like them.

mod drift;
mod fitted;
mod joined;

pub use self::drift::{DOMAIN_SAMPLE, is_another_domain};
pub use self::fitted::Stream;
pub use self::joined::{Earlier, Joined};
