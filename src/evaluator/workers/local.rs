//! Starting evaluations on this machine, each with its GPU and its share of the cores.

use std::io::{Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::group::Group;
use super::{Event, Launcher, Program, Request, thread_limits};
use crate::Result;

/// How long output may go on after the end of a process and its group. Only a process that left
/// the group can keep the pipes open.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// The GPUs that `CUDA_VISIBLE_DEVICES` names or, without it, all that `nvidia-smi` lists.
pub fn gpus() -> Vec<String> {
    let listed = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or_else(|_| {
        let query =
            Command::new("nvidia-smi").args(["--query-gpu=uuid", "--format=csv,noheader"]).output();
        let query = query.ok().filter(|query| query.status.success());
        query.map(|query| String::from_utf8_lossy(&query.stdout).into_owned()).unwrap_or_default()
    });
    // CUDA ignores what follows an entry such as -1.
    let entries = listed.split([',', '\n']).map(str::trim);
    entries
        .take_while(|entry| !entry.is_empty() && !entry.starts_with('-'))
        .map(String::from)
        .collect()
}

pub struct Local {
    program: Program,
    workers: usize,
    threads: f64,
    gpus: Vec<String>,
}

impl Local {
    pub fn new(program: &Program, workers: usize, cpus: Option<f64>) -> Self {
        let share = || (thread::available_parallelism().map_or(1, NonZero::get) / workers) as f64;
        Self {
            program: program.clone(),
            workers,
            threads: cpus.unwrap_or_else(share),
            gpus: gpus(),
        }
    }

    fn command(&self, request: &Request, slot: usize) -> Command {
        let Program { command: words, folder, .. } = &self.program;
        // `./train` means the problem's folder, on every system.
        let is_path = Path::new(&words[0]).components().count() > 1;
        let mut command = Command::new(
            folder.as_deref().filter(|_| is_path).unwrap_or(Path::new("")).join(&words[0]),
        );
        command.args(&words[1..]).current_dir(folder.as_ref().unwrap_or(&request.folder));
        command
            .envs(thread_limits(self.threads))
            .env("PYTHONUNBUFFERED", "1")
            .env("NASRHAI_OUTPUT", &request.folder);
        command.envs(self.gpus.iter().cycle().nth(slot).map(|gpu| ("CUDA_VISIBLE_DEVICES", gpu)));
        command.env("NASRHAI_WORKERS", self.workers.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

/// Ends the group at the earlier of its own drop and the end of the process.
struct Handle(Arc<Mutex<Option<Group>>>);

impl Drop for Handle {
    fn drop(&mut self) {
        _ = self.0.lock().map(|mut group| drop(group.take()));
    }
}

impl Launcher for Local {
    fn launch(
        &self,
        request: &Request,
        slot: usize,
        events: SyncSender<Event>,
    ) -> Result<Box<dyn Send + '_>> {
        let (group, mut child) = match Group::spawn(&mut self.command(request, slot)) {
            Ok(started) => started,
            Err(cause) => {
                _ = events.send(Event::CannotStart(cause.to_string()));
                return Ok(Box::new(()));
            }
        };
        _ = events.send(Event::Started);
        let group = Arc::new(Mutex::new(Some(group)));
        let (ours, theirs) = (Handle(group.clone()), Handle(group));
        let (open, closed) = mpsc::channel();
        forward(child.stdout.take(), Event::Stdout, events.clone(), open.clone())?;
        forward(child.stderr.take(), Event::Stderr, events.clone(), open)?;
        let input = request.input.clone();
        spawn(move || {
            // A program need not read its input.
            _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
            let status = child.wait();
            drop(theirs);
            _ = closed.recv_timeout(LAST_WORDS);
            _ = events.send(status.map_or_else(
                |cause| Event::Lost(cause.to_string()),
                |status| Event::Exited(code(status)),
            ));
        })?;
        Ok(Box::new(ours))
    }
}

pub fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<thread::JoinHandle<T>> {
    thread::Builder::new()
        .spawn(work)
        .map_err(|cause| error!("cannot start a thread: {cause}").hint("lower --workers"))
}

/// Sends on what comes from a pipe, and holds `open` until it closes.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Event,
    events: SyncSender<Event>,
    open: Sender<()>,
) -> Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && events.send(wrap(buffer[..count].into())).is_ok()
        {}
        drop(open);
    })
    .map(drop)
}

fn code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return -signal;
    }
    status.code().map_or(1, i32::saturating_abs)
}
