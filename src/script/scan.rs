//! Reading a script's text without parsing it, for what the syntax tree drops or never gets.

/// A text, and the same text with its comments and the insides of its strings blanked.
pub struct Scan<'a> {
    pub text: &'a str,
    /// Has the length and the lines of `text`.
    pub code: String,
    /// Whether it ends inside a block comment or a string in backticks.
    is_open: bool,
}

/// One line of a [`Scan`].
#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    pub text: &'a str,
    pub code: &'a str,
}

/// What the text at some place is inside of.
#[derive(Clone, Copy)]
enum Inside {
    Braces,
    Quotes(char),
    LineComment,
    BlockComment,
}

pub fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The text with `\n` at the end of every line, which is the only ending that Rhai counts.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str) -> Self {
        use Inside::*;
        let (mut code, mut stack) = (String::with_capacity(text.len()), Vec::new());
        while let Some(letter) = text[code.len()..].chars().next() {
            let rest = &text[code.len()..];
            let (mut length, mut is_code) = (letter.len_utf8(), false);
            match (stack.last().copied().unwrap_or(Braces), letter) {
                (LineComment | Quotes('"' | '\''), '\n') => _ = stack.pop(),
                (BlockComment, _) if rest.starts_with("*/") => (length, _) = (2, stack.pop()),
                (Braces | BlockComment, _) if rest.starts_with("/*") => {
                    (length, _) = (2, stack.push(BlockComment));
                }
                (Quotes('"' | '\''), '\\') => {
                    length += rest[1..].chars().next().map_or(0, char::len_utf8);
                }
                (Quotes('`'), _) if rest.starts_with("${") => {
                    (length, is_code, _) = (2, true, stack.push(Braces));
                }
                (Quotes(quote), _) if letter == quote => (is_code, _) = (true, stack.pop()),
                (Braces, _) if rest.starts_with("//") => stack.push(LineComment),
                (Braces, '"' | '\'' | '`') => (is_code, _) = (true, stack.push(Quotes(letter))),
                (Braces, '{') => (is_code, _) = (true, stack.push(Braces)),
                (Braces, '}') => (is_code, _) = (true, stack.pop()),
                (inside, _) => is_code = matches!(inside, Braces),
            }
            match is_code {
                true => code += &rest[..length],
                false => code.extend(rest.bytes().take(length).map(|byte| match byte {
                    b'\n' => '\n',
                    _ => ' ',
                })),
            }
        }
        Self { text, code, is_open: matches!(stack.last(), Some(BlockComment | Quotes('`'))) }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.text.split('\n').zip(self.code.split('\n')).map(|(text, code)| Line { text, code })
    }

    /// Whether more lines must follow before this can be a statement.
    pub fn is_unfinished(&self) -> bool {
        let count = |signs: [char; 3]| self.code.matches(signs).count();
        let code = self.code.trim_end();
        self.is_open
            || count(['(', '[', '{']) > count([')', ']', '}'])
            || code.ends_with(['+', '-', '*', '/', '=', '.', ',', '&', '|'])
            || code.ends_with("else")
    }

    /// The text of each argument of the call whose first argument begins at `start`.
    pub fn arguments(&self, start: usize) -> Vec<&'a str> {
        let (mut arguments, mut from, mut depth) = (Vec::new(), start, 0);
        for (at, sign) in self.code.bytes().enumerate().skip(start) {
            if depth == 0 && matches!(sign, b',' | b')') {
                let code = &self.code[from..at];
                let blanks = code.len() - code.trim_start().len();
                arguments.extend(self.text.get(from + blanks..from + code.trim_end().len()));
                from = at + 1;
            }
            depth += i32::from(b"([{".contains(&sign)) - i32::from(b")]}".contains(&sign));
            if depth < 0 {
                break;
            }
        }
        arguments
    }
}

impl<'a> Line<'a> {
    /// The comment that follows its code, without the slashes.
    pub fn comment(self) -> Option<&'a str> {
        self.text.get(self.code.trim_end().len()..)?.trim_start().strip_prefix("//").map(str::trim)
    }
}

/// The comment lines that a file begins with.
pub fn opening_comment(text: &str) -> String {
    let lines = text.trim_start().lines().map_while(|line| line.strip_prefix("//"));
    let lines = lines.take_while(|line| !line.starts_with('/'));
    Vec::from_iter(lines.map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())).join("\n")
}
