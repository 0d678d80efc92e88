//! What a file is made of: its imports, its functions and their variables.

use rhai::{AST, ASTFlags, ASTNode, Expr, FnCallExpr, Position, Stmt};

use super::scan::Scan;
use super::source::File;

/// Whether some node of the tree passes the test.
pub fn has_node(ast: &AST, test: impl Fn(ASTNode) -> bool) -> bool {
    !ast.walk(&mut |path| !test(path[path.len() - 1]))
}

/// The call that a node makes without a dot. An operator is a call too.
pub fn function_call(node: ASTNode<'_>) -> Option<&FnCallExpr> {
    match node {
        ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)) => Some(call),
        _ => None,
    }
}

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
        has_node(&self.ast, |node| matches!(node, ASTNode::Expr(Expr::ThisPtr(_))))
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
    let scan = Scan::new(&file.text);
    let places = scan.lines().zip(1..=u16::MAX).find_map(|(line, number)| {
        let code = line.code;
        let defines = |&(at, _): &(usize, &str)| {
            code[..at].trim_end().ends_with("fn")
                && code[at + name.len()..].trim_start().starts_with('(')
        };
        let (at, _) = code.match_indices(name).find(defines)?;
        Some(Position::new(number, u16::try_from(line.text.get(..at)?.chars().count() + 1).ok()?))
    });
    places.unwrap_or(Position::START)
}
