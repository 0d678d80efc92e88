//! What `evaluate`, `submit` and `receive` have in common: the budget, the cache and fitness.

use std::cell::RefMut;

use foldhash::HashSet;
use rhai::Dynamic;

use super::Fallible;
use super::call::{Call, number};
use super::host::{Fitness, Halt};
use super::key::Key;
use crate::Result;
use crate::search::{Candidate, Ending, Individual, Search};

/// The steps that a result from the cache counts for.
const CACHED_STEPS: usize = 32;

/// What is asked of each cell in a call.
#[derive(Clone, Copy)]
pub struct Terms {
    pub level: usize,
    pub cached: bool,
}

impl Call<'_> {
    /// The search, for spending.
    pub fn spender(&self) -> Fallible<RefMut<'_, Search>> {
        if matches!(self.host.state.borrow().fitness, Fitness::Busy) {
            bail!("the fitness function cannot {}", self.primitive.name());
        }
        self.recorder()
    }

    /// The search, for a change that must not depend on whether a report is written.
    pub fn recorder(&self) -> Fallible<RefMut<'_, Search>> {
        if self.host.state.borrow().is_plotting {
            bail!("a function given to `plot` cannot call `{}`", self.primitive.name());
        }
        self.host.search()
    }

    /// What goes wrong among real workers is no error that a script could go on from.
    pub fn unless_broken<T>(&self, search: &Search, result: Result<T>) -> Fallible<T> {
        result.map_err(|error| match search.benchmark().program() {
            Some(_) => self.host.halt(Halt::Suspended(error)),
            None => error.into(),
        })
    }

    pub fn evaluate(&self, candidate: Candidate, terms: Terms) -> Fallible<Individual> {
        let mut search = self.spender()?;
        if terms.cached
            && let Some(known) = search.latest(&candidate.cell, terms.level)
        {
            if let Some(reason) = search.spent().filter(|_| search.pending() == 0) {
                return Err(self.stop(reason));
            }
            if search.has_everything_at(terms.level) {
                return Err(self.stop(Ending::Exhausted));
            }
            self.host.charge(CACHED_STEPS);
            return Ok(known);
        }
        if let Some(reason) = search.spent() {
            return Err(self.stop(reason));
        }
        search.benchmark().domain().identify(&candidate.cell)?;
        let paid = search.pay(candidate, terms.level);
        self.settle(search, paid)
    }

    /// Real workers train ahead, and the results are taken in order. So a batch is charged and cut
    /// as it would be with one worker.
    pub fn evaluate_all(&self, cells: Vec<Candidate>, terms: Terms) -> Fallible<Vec<Individual>> {
        let mut search = self.spender()?;
        // Asking for nothing would never end a `loop`, where asking for more would.
        let exhausted =
            (cells.is_empty() && search.unseen_count() == Some(0)).then_some(Ending::Exhausted);
        if let Some(reason) = search.spent().or(exhausted) {
            return Err(self.stop(reason));
        }
        cells.iter().try_for_each(|candidate| search.check(&candidate.cell, terms.level))?;
        let (mut tickets, mut asked) = (Vec::new(), HashSet::default());
        let ahead = if search.benchmark().program().is_some() { &cells[..] } else { &[] };
        for candidate in ahead {
            if terms.cached
                && (search.latest(&candidate.cell, terms.level).is_some()
                    || !asked.insert(candidate.cell.id()))
            {
                tickets.push(None);
            } else if search.spent().is_none() {
                let ticket = search.submit(candidate.clone(), terms.level);
                tickets.push(Some(self.unless_broken(&search, ticket)?));
            } else {
                break;
            }
        }
        drop(search);
        let mut tickets = tickets.into_iter();
        let each = cells.into_iter().map(|candidate| match tickets.next().flatten() {
            None => self.evaluate(candidate, terms),
            Some(ticket) => {
                let mut search = self.host.search()?;
                if search.is_out_of_time() {
                    tickets
                        .by_ref()
                        .flatten()
                        .chain([ticket])
                        .for_each(|ticket| search.forget(ticket));
                    return Err(self.stop(Ending::Time));
                }
                let paid = search.receive(Some(ticket));
                self.settle(search, paid)
            }
        });
        each.collect()
    }

    /// Gives a result its fitness, and lets the rest of the host know of it.
    pub fn settle<'s>(
        &'s self,
        mut search: RefMut<'s, Search>,
        paid: Result<Option<Individual>>,
    ) -> Fallible<Individual> {
        let host = self.host;
        let paid =
            self.unless_broken(&search, paid)?.ok_or_else(|| self.stop(Ending::Unfinished))?;
        let mut fitness = search.default_fitness(paid);
        if fitness.is_finite() && !matches!(host.state.borrow().fitness, Fitness::Default) {
            drop(search);
            // The result is paid for and must get a fitness, so the script cannot catch this and go on.
            fitness = self.own_fitness(paid).inspect_err(|_| _ = host.halt(Halt::Failing))?;
            search = host.search()?;
        }
        let individual = search.settle(paid, fitness);
        if let Some(history) = &host.state.borrow().history {
            history.members_mut().add(individual);
        }
        host.paid(&search);
        Ok(individual)
    }

    fn own_fitness(&self, paid: Individual) -> Fallible<f64> {
        let rule = std::mem::replace(&mut self.host.state.borrow_mut().fitness, Fitness::Busy);
        let stored = Some(self.host.state.borrow())
            .filter(|state| state.has_ended)
            .and_then(|state| state.submitted_in.clone());
        let restored = stored.as_ref().map(|stored| stored.create_context(self.context.engine()));
        let context = restored.as_ref().unwrap_or(self.context);
        let value = match &rule {
            Fitness::Own(Key::Function(function)) => {
                function.call_raw(context, None, [Dynamic::from(paid)])?
            }
            Fitness::Own(key) => key.of(self, &Dynamic::from(paid))?.into(),
            Fitness::Default | Fitness::Busy => Dynamic::UNIT,
        };
        self.host.state.borrow_mut().fitness = rule;
        match number(&value) {
            Some(fitness) if fitness.is_finite() => Ok(fitness),
            found => {
                let found = found.map_or_else(|| self.kind(&value), |number| number.to_string());
                let search = self.host.search()?;
                let text =
                    search.benchmark().domain().space().text(search.candidate(paid).cell.genome());
                let hint = "look in the function given to `fitness` for a division by zero, the logarithm of a \
                            number that is not positive, or a missing last expression";
                Err(error!(
                    "the fitness of the cell {text} is {found}, and must be a finite number"
                )
                .hint(hint)
                .into())
            }
        }
    }
}
