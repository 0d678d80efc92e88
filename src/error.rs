//! The one error type: a message that names the cause, a hint, and a place in a script.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for the user.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    message: String,
    hint: Option<String>,
    excerpts: Vec<Excerpt>,
}

/// A stretch of a source file that an error points at.
#[derive(Debug, Clone)]
pub(crate) struct Excerpt {
    pub file: String,
    pub text: String,
    pub span: Range<usize>,
}

impl Error {
    /// An error with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), hint: None, excerpts: Vec::new() }))
    }

    /// Says what to do about it.
    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds a line to what it says to do.
    #[must_use]
    pub fn further_hint(self, line: impl fmt::Display) -> Self {
        let earlier = self.advice().map(|advice| format!("{advice}\n")).unwrap_or_default();
        self.hint(format!("{earlier}{line}"))
    }

    /// Puts where it happened before the message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// The cause, in one sentence.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn advice(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// `name` is not among the `known` names of its kind.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let choices = match known[..] {
            [] => "there are none here".to_owned(),
            _ => format!("the choices are {}", known.join(", ")),
        };
        let hint = match closest(name, known) {
            Some(near) => format!("did you mean `{near}`? ({choices})"),
            None => choices,
        };
        Self::new(format!("unknown {kind} `{name}`")).hint(hint)
    }

    /// Turns an I/O error into one that names the action and the path.
    pub fn io<'a>(action: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Self + 'a {
        move |cause| Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// `what` is in a version of its format that this program cannot read.
    pub(crate) fn format_version(
        what: impl fmt::Display,
        found: impl fmt::Display,
        ours: u64,
    ) -> Self {
        Self::new(format!(
            "{what} has format version {found}; this nasrhai reads {ours}, so upgrade it"
        ))
    }

    /// Points at the place of the error or, after the first time, at a call that led there.
    pub(crate) fn at(mut self, excerpt: Excerpt) -> Self {
        self.0.excerpts.push(excerpt);
        self
    }

    /// The whole report with terminal colours. `Display` gives it without.
    pub fn styled(&self) -> String {
        self.render(Level::ERROR, &Renderer::styled())
    }

    /// The same, for something that stops nothing.
    pub fn styled_as_warning(&self) -> String {
        self.render(Level::WARNING, &Renderer::styled())
    }

    fn render(&self, level: Level, renderer: &Renderer) -> String {
        let mut group = Group::with_title(level.primary_title(self.message()));
        for (depth, excerpt) in self.0.excerpts.iter().enumerate() {
            let mark = AnnotationKind::Primary.span(excerpt.span.clone());
            let mark = mark.label((depth > 0).then_some("called from here"));
            group =
                group.element(Snippet::source(&excerpt.text).path(&excerpt.file).annotation(mark));
        }
        renderer.render(&[group.elements(self.advice().map(|hint| Level::HELP.message(hint)))])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Level::ERROR, &Renderer::plain()))
    }
}

impl std::error::Error for Error {}

/// The known name that `name` is most likely a slip for.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance =
        |known: &str| strsim::osa_distance(&name, known.to_lowercase().trim_end_matches(".rhai"));
    let near = known.into_iter().map(|known| (distance(known), known)).min()?;
    (near.0 <= name.len().div_ceil(3)).then_some(near.1)
}

/// An [`Error`] from a format string.
macro_rules! error {
    ($($format:tt)*) => { $crate::Error::new(format!($($format)*)) };
}

/// Returns an [`Error`] made from a format string.
macro_rules! bail {
    ($($format:tt)*) => { return Err(error!($($format)*).into()) };
}
