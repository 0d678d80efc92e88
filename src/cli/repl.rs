//! `nasrhai repl`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nasrhai::evaluator::workers::Monitor;
use nasrhai::script::{Reply, Session, Vocabulary};
use nasrhai::search::{Ending, Site};
use nasrhai::{Error, Observer, Result, Run, files, report};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use super::flags::SearchFlags;
use super::terminal::{has_reader, tell, write_out};
use super::{docs, out};

const COMMANDS: &str = ":docs [NAME] explains, :reset begins a new search, :quit or Ctrl-D leaves";
/// The most characters of a value that are shown.
const SHOWN: usize = 4_000;

/// Try primitives at a prompt, on a live benchmark
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    search: SearchFlags,
}

/// What follows a search.
enum Next {
    Reset,
    Quit,
}

pub fn execute(args: Args) -> Result<()> {
    let run = Run::for_session(args.search.options())?;
    let interrupt = Arc::new(AtomicBool::new(false));
    _ = signal_hook::flag::register(signal_hook::consts::SIGINT, interrupt.clone());
    let console = Arc::new(Console(interrupt.clone()));
    let mut prompt = Prompt::new()?;
    if prompt.is_terminal {
        let (benchmark, budget) = (run.benchmark(), report::budget(run.budget()));
        tell(&format!("{} ({}), with {budget}", benchmark.name(), benchmark.source()));
        tell(&format!("Try `let pop = evaluate(sample(10))`. Tab completes.\n{COMMANDS}"));
    }
    loop {
        let site = out::choose_folder(None, std::slice::from_ref(&run)).map(|folder| {
            tell(&format!("Each evaluation really trains, and is kept in {}", folder.display()));
            Site { folder, monitor: Some(console.clone()) }
        });
        let converse = |session: &mut Session| converse(session, &mut prompt);
        if let Next::Quit =
            run.interact(site.as_ref(), console.clone(), interrupt.clone(), converse)?
        {
            return Ok(());
        }
    }
}

fn converse(session: &mut Session, prompt: &mut Prompt) -> Result<Next> {
    while has_reader()
        && let Some(entry) = prompt.entry(session.vocabulary())?
    {
        let words = Vec::from_iter(entry.split_whitespace());
        let outcome = match words[..] {
            [] => Ok(()),
            [":quit" | ":q" | "quit()" | "exit()"] => break,
            [":reset"] => return Ok(Next::Reset),
            [":help"] => write_out(&format!("{COMMANDS}\n")),
            [":docs" | ":help", ..] => {
                docs::text(&words[1..].join(" ")).and_then(|it| write_out(&it))
            }
            [command, ..] if command.starts_with(':') => {
                Err(Error::new(format!("unknown command `{command}`")).hint(COMMANDS))
            }
            _ => session.enter(&entry).and_then(show),
        };
        if let Err(error) = outcome {
            tell(&error.styled());
            if session.is_broken() {
                tell("This search cannot go on: `:reset` begins a new one.");
            }
        }
    }
    Ok(Next::Quit)
}

fn show(reply: Reply) -> Result<()> {
    match reply {
        Reply::Value(None) => {}
        Reply::Value(Some(text)) => match text.char_indices().nth(SHOWN) {
            Some((end, _)) => write_out(&format!("{} … (`print` shows all)\n", &text[..end]))?,
            None => write_out(&(text + "\n"))?,
        },
        Reply::Ended(Ending::Unfinished) => tell("Interrupted."),
        Reply::Ended(Ending::Exhausted) => tell("No unseen cell is left."),
        Reply::Ended(_) => {
            tell("The budget is spent. `history()` has it all; `:reset` begins anew.")
        }
    }
    Ok(())
}

/// Shows what the session prints, and passes Ctrl-C on to the wait for workers.
struct Console(Arc<AtomicBool>);

impl Observer for Console {
    fn print(&self, line: &str) {
        _ = write_out(&format!("{line}\n"));
    }
}

impl Monitor for Console {
    fn warn(&self, message: &str) {
        tell(&format!("warning: {message}"));
    }

    fn should_stop(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Reads entries: from a terminal with editing and a history, or else from a pipe.
struct Prompt {
    editor: Editor<Names, FileHistory>,
    is_terminal: bool,
    history: Option<PathBuf>,
}

fn unreadable(cause: ReadlineError) -> Error {
    Error::new(format!("cannot read the input: {cause}"))
}

impl Prompt {
    fn new() -> Result<Self> {
        let config = Config::builder().completion_type(CompletionType::List);
        let config = config.max_history_size(1_000).map_err(unreadable)?.build();
        let mut editor = Editor::with_config(config).map_err(unreadable)?;
        let is_terminal = std::io::stdin().is_terminal();
        let folder = dirs::state_dir().or_else(dirs::data_local_dir).filter(|_| is_terminal);
        let history = folder.map(|folder| folder.join("nasrhai").join("history"));
        // A session is of use without a history too.
        if let Some(path) = &history {
            _ = std::fs::create_dir_all(files::parent(path));
            _ = editor.load_history(path);
        }
        Ok(Self { editor, is_terminal, history })
    }

    /// The next whole entry, or `None` at the end of the input. Ctrl-C drops what is typed.
    fn entry(&mut self, vocabulary: Vocabulary) -> Result<Option<String>> {
        self.editor.set_helper(Some(Names(vocabulary)));
        let mut lines: Vec<String> = Vec::new();
        loop {
            let sign = if lines.is_empty() { ">>> " } else { "... " };
            match self.editor.readline(if self.is_terminal { sign } else { "" }) {
                Ok(line) => lines.push(line.trim_start_matches('\u{feff}').into()),
                Err(ReadlineError::Interrupted) => return Ok(Some(String::new())),
                Err(ReadlineError::Eof) => return Ok((!lines.is_empty()).then(|| lines.join("\n"))),
                Err(cause) => return Err(unreadable(cause)),
            }
            let entry = lines.join("\n");
            if entry.trim_start().starts_with(':') || !Session::is_unfinished(&entry) {
                if let Some(path) = &self.history {
                    _ = self.editor.add_history_entry(&entry);
                    _ = self.editor.append_history(path);
                }
                return Ok(Some(entry));
            }
        }
    }
}

struct Names(Vocabulary);

impl rustyline::completion::Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.0.complete(&line[..at]))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}
impl rustyline::Helper for Names {}
