//! Mistakes that show in a script's syntax tree, reported before anything is paid for.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rhai::{AST, ASTNode, Engine, Expr, FnCallExpr, Stmt};

use super::outline::{Body, Import, bodies, definition, function_call, has_node, imports};
use super::primitives::{Primitive, TOPICS};
use super::shield::is_standard;
use super::source::File;
use super::{Extension, habits, traps};
use crate::error::closest;
use crate::{Error, Result};

/// The primitives whose names a script's own functions may never take. The list is closed, so
/// that a new primitive breaks no script.
const RESERVED: &str = "add best cell crossover defaults done drop evaluate fidelities fitness \
                        generation history is_valid mutate neighbors newest oldest param population \
                        random record sample unseen worst pending receive submit workers";
/// The other primitives whose calls with a dot a script's function may not capture. This list is
/// closed too: a script's function simply replaces any later primitive.
const GUARDED: &str = "chance check copy crowding distance distinct fronts genes mean median pareto \
                       progress rand rand_int rand_normal recommend sd shuffled sum top with_gene";
/// Functions that Rhai handles itself, outside its packages.
const KEYWORDS: [&str; 7] =
    ["Fn", "call", "curry", "type_of", "is_def_var", "is_def_fn", "is_shared"];

/// What the checks learn about a script on the way.
pub struct Findings {
    pub params: Option<BTreeSet<String>>,
    pub sets_defaults: bool,
}

/// Checks a script, which is `files[0]`, and its imports.
pub fn check(
    engine: &Engine,
    files: &[File],
    asts: &[AST],
    extensions: &[Extension],
) -> Result<Findings> {
    let bodies: Vec<Vec<Body>> = asts.iter().map(bodies).collect();
    if let Some(name) = RESERVED.split(' ').find(|name| bodies[0].iter().any(|body| body.is(name)))
    {
        return Err(clash(name).at(files[0].excerpt(definition(&files[0], name))));
    }
    let built_in = LazyCell::new(|| {
        let names = engine.collect_fn_metadata(
            None,
            |function| Some(function.metadata.name.to_string()),
            true,
        );
        names.into_iter().chain(KEYWORDS.map(String::from)).collect()
    });
    let mut findings = Findings { params: Some(BTreeSet::new()), sets_defaults: false };
    for (index, file) in files.iter().enumerate() {
        let checker = Checker {
            files,
            bodies: &bodies,
            index,
            imports: imports(&asts[index]),
            extensions,
            built_in: &|| &*built_in,
        };
        let mut faults = Vec::new();
        for body in &bodies[index] {
            body.ast.walk(&mut |path| {
                let fault = checker.node(body, path, &mut findings).err();
                let sound = fault.is_none();
                faults.extend(fault.map(|fault| (path[path.len() - 1].position(), fault)));
                sound
            });
        }
        if let Some((position, fault)) = faults.into_iter().min_by_key(|fault| fault.0) {
            return Err(fault.at(file.excerpt(position)));
        }
    }
    Ok(findings)
}

fn clash(name: &str) -> Error {
    let hint = match name {
        "fitness" => "to set your own fitness, call the primitive: `fitness(|m| m.validation - 0.01 * ln(m.time));`".into(),
        _ => format!("rename your function, to `my_{name}` for example"),
    };
    error!("the function `{name}` clashes with the built-in `{name}`, and would capture its calls")
        .hint(hint)
}

struct Checker<'a> {
    files: &'a [File],
    bodies: &'a [Vec<Body>],
    index: usize,
    imports: Vec<Import>,
    extensions: &'a [Extension],
    built_in: &'a dyn Fn() -> &'a BTreeSet<String>,
}

impl Checker<'_> {
    fn primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.extensions
            .iter()
            .map(|own| &*own.primitive)
            .chain(TOPICS.iter().flat_map(|topic| topic.primitives))
    }

    fn primitive(&self, name: &str) -> Option<&Primitive> {
        self.primitives().find(|primitive| primitive.name() == name)
    }

    /// The functions that this file can call: its own and, outside `std`, the main script's.
    fn functions(&self) -> impl Iterator<Item = &Body> {
        let stands_alone = self.index == 0 || is_standard(self.files, self.index);
        let main = if stands_alone { &[][..] } else { &self.bodies[0] };
        self.bodies[self.index].iter().chain(main)
    }

    fn node(&self, body: &Body, path: &[ASTNode], findings: &mut Findings) -> Result<()> {
        let node = path[path.len() - 1];
        traps::check(&self.files[self.index], node)?;
        match node {
            _ if let Some(call) = function_call(node) => {
                findings.note(call, false);
                match call.op_token {
                    Some(_) => Ok(()),
                    None if call.namespace.is_empty() => self.call(call, false),
                    None => self.module_call(call),
                }
            }
            ASTNode::Expr(Expr::MethodCall(call, _)) => {
                findings.note(call, true);
                self.call(call, true)
            }
            ASTNode::Expr(Expr::Variable(variable, None, _))
                if variable.0.is_none() && variable.2.is_empty() =>
            {
                let is_assigned = matches!(path, [.., ASTNode::Stmt(Stmt::Assignment(it)), node]
                    if it.1.lhs.position() == node.position());
                self.variable(body, &variable.1, is_assigned)
            }
            ASTNode::Stmt(Stmt::Import(import, _))
                if body.name.is_some()
                    || path.len() > 1
                    || !matches!(import.0, Expr::StringConstant(..)) =>
            {
                Err(error!(
                    "an import must stand at the top level and name its file in plain quotes"
                )
                .hint("as in `import \"std/select\" as select;`"))
            }
            _ => Ok(()),
        }
    }

    fn call(&self, call: &FnCallExpr, is_method: bool) -> Result<()> {
        let (name, arity) = (&call.name[..], call.args.len());
        let primitive = self.primitive(name);
        let built_in = || (self.built_in)().contains(name);
        // As a method, a script's function gets the receiver as `this` and not as an argument.
        if let Some(own) = self.functions().find(|own| own.is(name) && own.params.len() == arity) {
            let is_guarded = RESERVED.split(' ').chain(GUARDED.split(' ')).any(|old| old == name);
            let captures = is_method && !own.uses_this() && (is_guarded || built_in());
            return if captures { Err(clash(name)) } else { Ok(()) };
        }
        let arity = arity + usize::from(is_method);
        if primitive.is_some_and(|primitive| primitive.arities().any(|known| known == arity))
            || built_in()
        {
            return Ok(());
        }
        if is_method && self.may_be_stored_closure(name) {
            return Ok(());
        }
        let own: Vec<String> =
            self.functions().filter(|own| own.is(name)).map(Body::signature).collect();
        if is_method && !own.is_empty() {
            return Err(error!("a script's own function cannot be called with a dot")
                .hint(format!("write {}", own.join(" or "))));
        }
        let usage = if own.is_empty() {
            primitive.map(Primitive::usage)
        } else {
            Some(format!("usage: {}", own.join(" or ")))
        };
        if let Some(usage) = usage {
            return Err(error!("`{name}` does not take {}", arguments(arity)).hint(usage));
        }
        let mut known: Vec<&str> = self.primitives().map(Primitive::name).collect();
        known.extend(self.functions().filter_map(|own| own.name.as_deref()));
        let near = closest(name, known)
            .or_else(|| closest(name, (self.built_in)().iter().map(|name| &name[..])));
        let is_variable = || {
            self.bodies[self.index].iter().flat_map(Body::variables).any(|known| known.0 == name)
        };
        let hint = match near {
            _ if is_variable() => {
                format!("to call the closure in a variable, write `{name}.call(…)`")
            }
            _ if let Some(hint) = habits::function(name) => hint.into(),
            _ if name == "timestamp" => {
                "scripts have no clock, so that a run repeats exactly".into()
            }
            Some(near) => match self.primitive(near) {
                Some(primitive) => format!("did you mean `{near}`?\n{}", primitive.usage()),
                None => format!("did you mean `{near}`?"),
            },
            None => "`nasrhai docs` lists the primitives".into(),
        };
        Err(error!("unknown function `{name}`").hint(hint))
    }

    /// Whether `x.name()` may call a closure that a map holds under that name.
    fn may_be_stored_closure(&self, name: &str) -> bool {
        let mentions = |node: ASTNode| match node {
            ASTNode::Expr(Expr::Map(map, _)) => map.1.contains_key(name),
            ASTNode::Expr(Expr::Property(property, _)) => property.2 == name,
            _ => false,
        };
        self.bodies.iter().flatten().any(|body| has_node(&body.ast, mentions))
    }

    fn module_call(&self, call: &FnCallExpr) -> Result<()> {
        let (alias, name) = (call.namespace.root(), &call.name[..]);
        let Some(import) = self.imports.iter().rfind(|import| import.alias == alias) else {
            return Err(error!("no module is imported as `{alias}`")
                .hint(format!("import it first, as in `import \"std/{alias}\" as {alias};`")));
        };
        let module = &self.bodies[self.files[self.index].imports[&import.path]];
        let named: Vec<&Body> = module.iter().filter(|own| own.is(name)).collect();
        if call.namespace.path.len() > 1
            || named.iter().any(|own| own.params.len() == call.args.len())
        {
            Ok(())
        } else if let Some(own) = named.first() {
            Err(error!("`{alias}::{name}` does not take {}", arguments(call.args.len()))
                .hint(format!("usage: {alias}::{}", own.signature())))
        } else {
            let known = module
                .iter()
                .filter_map(|own| own.name.as_deref())
                .filter(|name| !name.contains('$'));
            Err(Error::unknown("function", name, BTreeSet::from_iter(known)))
        }
    }

    fn variable(&self, body: &Body, name: &str, is_assigned: bool) -> Result<()> {
        // What a closure captures is among its parameters.
        if body.params.iter().any(|param| param == name) || self.functions().any(|own| own.is(name))
        {
            return Ok(());
        }
        let top_level =
            self.bodies[self.index][0].variables().into_iter().find(|known| known.0 == name);
        let local = body.variables();
        let hint = match top_level {
            _ if local.iter().any(|known| known.0 == name) => {
                "it exists only after its `let`, and only inside that block".into()
            }
            Some((_, true)) => format!(
                "a function cannot see top-level variables; write `global::{name}` for this constant"
            ),
            Some((_, false)) => format!(
                "a function cannot see top-level variables: pass `{name}` as an argument, or make it a `const` and write `global::{name}`"
            ),
            None if !is_assigned && let Some(hint) = habits::variable(name) => hint.into(),
            None if !is_assigned && self.primitive(name).is_some() => {
                format!("`{name}` is a function: call it, or pass it on as `|x| {name}(x)`")
            }
            None => {
                let declare = format!("declare it first, with `let {name} = …;`");
                match closest(name, local.iter().map(|known| &known.0[..]).chain(["true", "false"]))
                {
                    Some(near) if is_assigned => {
                        format!("did you mean `{near}`? If not, {declare}")
                    }
                    Some(near) => format!("did you mean `{near}`?"),
                    None => declare,
                }
            }
        };
        Err(error!("unknown variable `{name}`").hint(hint))
    }
}

fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}

impl Findings {
    fn note(&mut self, call: &FnCallExpr, is_method: bool) {
        match (&call.name[..], call.args.first(), &mut self.params) {
            ("defaults", ..) => self.sets_defaults = true,
            ("param", Some(Expr::StringConstant(name, _)), Some(names)) if !is_method => {
                names.insert(name.to_string());
            }
            ("param", ..) => self.params = None,
            _ => {}
        }
    }
}
