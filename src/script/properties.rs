//! `x.name` and `x[gene]` on cells and individuals. Which there are depends on the benchmark.

use std::rc::Rc;

use rhai::{Dynamic, Engine, FuncRegistration};

use super::Fallible;
use super::call::whole;
use super::host::Host;
use super::values::{
    Unseen, as_cell, cell_of, population, position, to_dynamic, to_value, unseen_count,
};
use crate::evaluator::Benchmark;
use crate::search::{Candidate, Individual, Property, Search};
use crate::space::{Cell, Genome, Space, Value};
use crate::{Error, Result};

pub fn register(engine: &mut Engine, host: &Rc<Host>, benchmark: &Benchmark) {
    // In reverse, so that the first property with a name is the one that stays.
    for (name, property) in
        Property::all(benchmark, benchmark.metrics()).collect::<Vec<_>>().into_iter().rev()
    {
        getter(engine, host, name, move |search, &individual| {
            search.read(individual, property).map(to_dynamic)
        });
        if property.is_free() {
            getter(engine, host, name, move |search, candidate: &Candidate| {
                search.read_free(&candidate.cell, property).map(to_dynamic)
            });
        }
    }
    getter(engine, host, "cell", |_, candidate: &Candidate| Ok(Dynamic::from(candidate.clone())));
    getter(engine, host, "cell", |search, &individual| {
        Ok(Dynamic::from(cell_of(search, individual)))
    });
    getter(engine, host, "parents", |search, &individual| {
        Ok(population(Vec::from_iter(
            search.candidate(individual).parents().map(|index| search.individual(index)),
        )))
    });
    getter(engine, host, "len", |search, _: &Unseen| unseen_count(search).map(Dynamic::from));

    // Rhai sends the properties that it does not know to the indexer as well.
    indexer::<Candidate>(engine, host);
    indexer::<Individual>(engine, host);
    // Rhai also stores a property back after a method call on it, as in `x.ops.len()`, even where
    // `x` is a constant.
    let setter = || FuncRegistration::new_index_setter().with_purity(true);
    let [for_cell, for_individual, for_its_cell] = [(); 3].map(|()| host.clone());
    setter().register_into_engine(engine, move |candidate: &mut Candidate, key: Dynamic, value: Dynamic| -> Fallible<()> {
        let search = for_cell.search()?;
        let space = search.benchmark().domain().space();
        let genome = match gene_index(space, &key) {
            Ok(gene) => with_gene(space, candidate.cell.genome(), gene, &value)?,
            Err(_) if key.to_string() == "genes" => from_genes(space, &value)?,
            Err(error) => {
                let hint = "set its genes, or change a copy and make a new cell: `let m = c.matrix; … cell(m, c.ops)`";
                let owner = Dynamic::from(candidate.clone());
                return Ok(keep(&search, &owner, &key, &value, hint).ok_or(error)??);
            }
        };
        candidate.cell = Cell::new(space, genome);
        Ok(())
    });
    let hint = "change a copy of its cell: `let child = x.cell;`";
    setter().register_into_engine(
        engine,
        move |individual: &mut Individual, key: Dynamic, value: Dynamic| -> Fallible<()> {
            let kept =
                keep(&*for_individual.search()?, &Dynamic::from(*individual), &key, &value, hint);
            Ok(kept.ok_or_else(|| {
                error!("an individual takes no new properties, such as `{key}`")
                    .hint("keep your own data in a map")
            })??)
        },
    );
    let cell_setter = FuncRegistration::new_setter("cell").with_purity(true);
    cell_setter.register_into_engine(
        engine,
        move |individual: &mut Individual, changed: Candidate| -> Fallible<()> {
            if for_its_cell.search()?.candidate(*individual).cell.genome() != changed.cell.genome()
            {
                return Err(error!("an individual's cell cannot change").hint(hint).into());
            }
            Ok(())
        },
    );
}

/// Lets a read-only property be stored back unchanged. `None` if there is no such property.
fn keep(
    search: &Search,
    owner: &Dynamic,
    key: &Dynamic,
    value: &Dynamic,
    hint: &str,
) -> Option<Result<()>> {
    let name = key.to_string();
    if ["cell", "parents"].contains(&&name[..]) {
        return Some(Ok(()));
    }
    let is_same = lookup(search, owner, key).ok()?.to_string() == value.to_string();
    Some(if is_same { Ok(()) } else { Err(error!("`{name}` cannot be changed").hint(hint)) })
}

fn getter<T: Clone + 'static>(
    engine: &mut Engine,
    host: &Rc<Host>,
    name: &str,
    read: impl Fn(&Search, &T) -> Result<Dynamic> + 'static,
) {
    let host = host.clone();
    engine.register_get(name, move |value: &mut T| -> Fallible {
        Ok(read(&*host.search()?, value)?)
    });
}

fn indexer<T: Clone + 'static>(engine: &mut Engine, host: &Rc<Host>) {
    let host = host.clone();
    engine.register_indexer_get(move |owner: &mut T, key: Dynamic| -> Fallible {
        Ok(lookup(&*host.search()?, &Dynamic::from(owner.clone()), &key)?)
    });
}

/// A gene, by its name or index, or else a property of a cell or an individual.
pub fn lookup(search: &Search, owner: &Dynamic, key: &Dynamic) -> Result<Dynamic> {
    let space = search.benchmark().domain().space();
    let cell = as_cell(search, owner)
        .ok_or_else(|| error!("only cells and individuals have `{key}`"))?
        .cell;
    let individual = owner.read_lock::<Individual>().map(|individual| *individual);
    let property = match key.as_immutable_string_ref() {
        Err(_) => Property::Gene(gene_index(space, key)?),
        Ok(name) => match search.property(&name, individual.is_some()) {
            // Until some training has worked, the names of its metrics are not known.
            Err(_) if individual.is_some_and(Individual::failed) => return Ok(f64::NAN.into()),
            found => found?,
        },
    };
    let value = match individual {
        Some(individual) => search.read(individual, property)?,
        None => search.read_free(&cell, property)?,
    };
    Ok(to_dynamic(value))
}

pub fn gene_index(space: &dyn Space, gene: &Dynamic) -> Result<usize> {
    let names = || space.genes().iter().map(|gene| gene.name());
    if let Ok(name) = gene.as_immutable_string_ref() {
        return names()
            .position(|known| known == *name)
            .ok_or_else(|| Error::unknown("gene", &name, names()));
    }
    let count = space.genes().len();
    let index = gene.as_int().ok().or_else(|| whole(gene.as_float().ok()?));
    index.and_then(|index| position(index, count)).ok_or_else(|| {
        error!("there is no gene {gene}")
            .hint(format!("give a gene's name, or an index from 0 to {}", count - 1))
    })
}

pub fn with_gene(
    space: &dyn Space,
    genome: &Genome,
    gene: usize,
    value: &Dynamic,
) -> Result<Genome> {
    Ok(space.set(genome, gene, code(space, gene, value)?))
}

fn code(space: &dyn Space, gene: usize, value: &Dynamic) -> Result<f64> {
    space.genes()[gene].code(&to_value(value).unwrap_or_else(|| Value::Text(value.to_string())))
}

/// The genome for an array of all the genes' values, or a map from all their names.
pub fn from_genes(space: &dyn Space, genes: &Dynamic) -> Result<Genome> {
    let values: Vec<(usize, Dynamic)> = match genes.as_map_ref() {
        Ok(map) => {
            let entry = |(name, value): (&rhai::Identifier, &Dynamic)| {
                Ok((gene_index(space, &name.into())?, value.clone()))
            };
            map.iter().map(entry).collect::<Result<_>>()?
        }
        Err(_) => genes
            .as_array_ref()
            .map(|values| values.iter().cloned().enumerate().collect())
            .unwrap_or_default(),
    };
    if values.len() != space.genes().len() {
        return Err(error!("a cell here has {} genes, not {}", space.genes().len(), values.len())
            .hint("`genes()` lists them"));
    }
    let mut codes = vec![0.0; values.len()];
    for (gene, value) in values {
        codes[gene] = code(space, gene, &value)?;
    }
    Ok(space.assemble(codes))
}
