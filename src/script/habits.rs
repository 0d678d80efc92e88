//! Habits from Python, each with its form in Rhai. They are looked for only in what has failed.

use super::scan::{Line, Scan, is_word};

pub const FLOOR_DIVISION: &str =
    "`//` begins a comment: whole numbers divide to a whole number with `/`";
const INTERPOLATION: &str = "text takes values between backticks: print(`best: ${x.fitness}`);";

/// Hints for a syntax error on the line with this number, from 1.
pub fn in_syntax(text: &str, number: usize) -> Option<String> {
    let scan = Scan::new(text);
    let line = scan.lines().nth(number.checked_sub(1)?)?;
    let before = scan.lines().take(number - 1).filter(|line| !line.code.trim().is_empty()).last();
    let code = line.code.trim();
    let words = Vec::from_iter(code.split(|letter| !is_word(letter)));
    let (first, has) = (words[0], |word| words.contains(&word));
    let in_brackets = |sign| {
        let mut insides = code.split('[').skip(1).filter_map(|rest| rest.split([']', '{']).next());
        insides.any(|inside: &str| inside.contains(sign))
    };
    let names_several = |keyword, end| {
        let names = code.strip_prefix(keyword).and_then(|rest| rest.split_once(end));
        names.is_some_and(|(names, _): (&str, _)| names.contains(',') && !names.contains('('))
    };
    let names_argument = code.split(['(', ',']).skip(1).any(|argument| {
        let rest = argument.trim_start().trim_start_matches(is_word).trim_start();
        rest.starts_with('=') && !rest[1..].starts_with(['=', '>'])
    });
    let hints = [
        (first == "def", "a function is written `fn name(x) { … }`"),
        (has("elif"), "`elif` is `else if`"),
        (has("lambda"), "`lambda x: x + 1` is `|x| x + 1`"),
        (has("and"), "`and` is `&&`"),
        (has("or"), "`or` is `||`"),
        (has("is"), "`x is None` is `x == ()`, and `x is not None` is `x != ()`"),
        (has("not") && has("in"), "`x not in items` is `x !in items`"),
        (has("not") && !has("in") && !has("is"), "`not` is `!`"),
        (code.contains("++"), "write `x += 1`"),
        (first == "class", "there are no classes: keep fields in a map, `#{ key: value }`"),
        (first == "raise", "`raise` is `throw \"message\";`"),
        (first == "assert", "`assert` is `check(condition, \"message\");`"),
        (has("except"), "errors are caught with `try { … } catch (error) { … }`"),
        (
            matches!(first, "import" | "from") && !code.contains('"'),
            "the primitives need no import; a module is `import \"std/select\" as select;`",
        ),
        (has("f") && (code.contains("f\"") || code.contains("f'")), INTERPOLATION),
        (
            in_brackets(" for "),
            "`[f(x) for x in xs if ok(x)]` is `xs.filter(|x| ok(x)).map(|x| f(x))`",
        ),
        (in_brackets(":"), "the slice `a[1:3]` is `a.extract(1..3)`"),
        (
            code.contains(" if ") && code.contains(" else ") && !code.contains('{'),
            "`a if test else b` is `if test { a } else { b }`",
        ),
        (names_several("for ", " in "), "to count as you loop, write `for (x, i) in items { … }`"),
        (names_several("let ", "="), "there are no tuples: give each variable its own `let`"),
        (names_argument, "arguments have no names; options come last, as a map: `#{ key: value }`"),
        (code.contains("= {\""), "a map is written `#{ key: value }`"),
        (code.ends_with(':'), "blocks take braces, as in `if x > 0 { … }`"),
        (before.into_iter().chain([line]).any(divides_with_a_comment), FLOOR_DIVISION),
    ];
    let hints = Vec::from_iter(hints.into_iter().filter_map(|(fits, hint)| fits.then_some(hint)));
    (!hints.is_empty()).then(|| hints.join("\n"))
}

/// Whether the line ends like `n // 2` or `n // k;`.
pub fn divides_with_a_comment(line: Line) -> bool {
    let is_divisor = |text: &str| text.parse::<u64>().is_ok() || text.ends_with(';');
    line.code.trim_end().ends_with(|letter| is_word(letter) || letter == ')')
        && line.comment().is_some_and(is_divisor)
}

/// The hint for a variable that does not exist.
pub fn variable(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" => "write `true`",
        "False" => "write `false`",
        "None" => "nothing is written `()`",
        "pass" => "an empty block is `{ }`",
        "inf" => "infinity is `1.0 / 0.0`",
        "math" | "np" | "numpy" => "functions need no module: `sqrt(x)`, `ln(x)`, `items.mean()`",
        "random" => "`random` is a function: `items.random()` draws an item, and `rand()` a number",
        _ => return None,
    })
}

/// The hint for a function that does not exist, or not for these arguments.
pub fn function(name: &str) -> Option<&'static str> {
    Some(match name {
        "append" => "add one item to an array with `items.push(x)`",
        "extend" => "join arrays with `items += more`",
        "print" | "format" => INTERPOLATION,
        "str" => "write `x.to_string()`, or `${x}` between backticks",
        "float" => "write `x.to_float()`, or `parse_float(text)`",
        "list" | "tuple" => "an array is `[1, 2]`, and `pop.to_array()` makes one",
        "dict" => "a map is written `#{ key: value }`",
        "sorted" => "write `items.order(|a, b| a - b)`, or `items.top(n, key)` for the largest",
        "reversed" => "`items.reverse()` turns an array round in place",
        "enumerate" => "to count as you loop, write `for (x, i) in items { … }`",
        "any" => "write `items.some(|x| …)`",
        "items" => "write `for key in map.keys() { … map[key] … }`",
        "join" => "write `items.reduce(|text, x| `${text} ${x}`, \"\")`",
        "pop" => "`pop()` takes an array's last item, `shift()` its first, and `remove(i)` any",
        "round" => "to keep two decimals, write `round(100 * x) / 100`",
        "pow" => "write `x ** y`",
        "ceil" => "write `ceiling(x)`",
        "type" | "isinstance" => "`type_of(x)` gives the name of a type",
        "assert" => "write `check(condition, \"message\");`",
        _ => return None,
    })
}
