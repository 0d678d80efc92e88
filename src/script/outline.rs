//! What a file is made of: its imports, its functions and their variables.

use rhai::{AST, ASTFlags, ASTNode, Expr, Position, Stmt};

use super::source::File;

pub struct Import {
    pub path: String,
    pub alias: String,
    pub position: Position,
}

/// The well-formed imports of a file. The checks refuse the others.
pub fn imports(ast: &AST) -> Vec<Import> {
    let found = ast.statements().iter().filter_map(|statement| match statement {
        Stmt::Import(import, position) => match &import.0 {
            Expr::StringConstant(path, _) => Some(Import {
                path: path.to_string(),
                alias: import.1.name.to_string(),
                position: *position,
            }),
            _ => None,
        },
        _ => None,
    });
    found.collect()
}

/// A function of the script, or a file's top level.
pub struct Body {
    pub name: Option<String>,
    pub params: Vec<String>,
    pub ast: AST,
}

pub fn bodies(ast: &AST) -> Vec<Body> {
    let functions = ast.iter_functions().map(|function| Body {
        name: Some(function.name.into()),
        params: function.params.iter().map(|&name| name.into()).collect(),
        ast: ast.clone_functions_only_filtered(|_, _, _, name, arity| {
            name == function.name && arity == function.params.len()
        }),
    });
    let top = Body { name: None, params: Vec::new(), ast: ast.clone_statements_only() };
    std::iter::once(top).chain(functions).collect()
}

impl Body {
    pub fn is(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    pub fn signature(&self) -> String {
        format!("{}({})", self.name.as_deref().unwrap_or_default(), self.params.join(", "))
    }

    pub fn uses_this(&self) -> bool {
        !self.ast.walk(&mut |path| !matches!(path.last(), Some(ASTNode::Expr(Expr::ThisPtr(_)))))
    }

    /// The variables that it declares, each with whether it is a constant.
    pub fn variables(&self) -> Vec<(String, bool)> {
        let mut names: Vec<_> = self.params.iter().map(|name| (name.clone(), false)).collect();
        self.ast.walk(&mut |path| {
            match path.last() {
                Some(ASTNode::Stmt(Stmt::Var(var, flags, _))) => {
                    names.push((var.0.name.to_string(), flags.contains(ASTFlags::CONSTANT)));
                }
                Some(ASTNode::Stmt(Stmt::For(each, _))) => {
                    names.push((each.0.name.to_string(), false))
                }
                _ => {}
            }
            true
        });
        names
    }
}

/// Where a function is defined, which the syntax tree does not keep.
pub fn definition(file: &File, name: &str) -> Position {
    let places = file.text.lines().zip(1..=u16::MAX).find_map(|(line, number)| {
        let code = line.split("//").next()?;
        let defines = |&(at, _): &(usize, &str)| {
            code[..at].trim_end().ends_with("fn")
                && code[at + name.len()..].trim_start().starts_with('(')
        };
        let (at, _) = code.match_indices(name).find(defines)?;
        Some(Position::new(number, u16::try_from(code[..at].chars().count() + 1).ok()?))
    });
    places.unwrap_or(Position::START)
}
