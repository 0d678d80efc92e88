//! Prints every NAS-Bench-101 cell as CSV: `id,hash,adjacency,ops,params`.

use std::error::Error;

use nasrhai::space::{self, nasbench101};

fn main() -> Result<(), Box<dyn Error>> {
    let space = space::named("nasbench101")?;
    let mut out = csv::Writer::from_writer(std::io::stdout().lock());
    out.write_record(["id", "hash", "adjacency", "ops", "params"])?;
    for id in nasbench101::enumerate().iter() {
        let genome = space.genome(id);
        let (adjacency, ops) = nasbench101::to_official(&genome);
        let [hash, params] = ["hash", "params"].map(|fact| space.fact(&genome, fact).to_string());
        out.write_record([id.to_string(), hash, adjacency, ops, params])?;
    }
    Ok(out.flush()?)
}
