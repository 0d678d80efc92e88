//! Rebuilds when a built-in script is added, changed or removed.

fn main() {
    println!("cargo::rerun-if-changed=scripts");
    println!("cargo::rerun-if-changed=stdlib");
}
