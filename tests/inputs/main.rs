//! Input as users really give it: untidy, damaged, too large, or from someone else.

mod columns;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod fuzz;
#[cfg(unix)]
mod isolation;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod unix;
