//! Starting evaluations as Ray tasks, through one Python process that is the Ray driver.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::group::{GUARD, Group};
use super::local::spawn;
use super::output::last_lines;
use super::{Event, Launcher, Monitor, Program, Request, Resources, thread_limits};
use crate::{Error, Result};

const BRIDGE: &str = include_str!("ray_bridge.py");
/// The bridge's own messages, in the run's folder.
const LOG: &str = "ray.log";
/// How long the bridge may take to cancel its tasks and leave the cluster.
const FAREWELL: Duration = Duration::from_secs(10);

/// A line from the bridge.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Ready,
    Warning(String),
    Task(u64, Event),
}

pub fn base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    base64_simd::STANDARD
        .decode_to_vec(String::deserialize(deserializer)?)
        .map_err(serde::de::Error::custom)
}

/// Who listens to each task. `None` once the bridge is gone.
type Listeners = Mutex<Option<HashMap<u64, SyncSender<Event>>>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Ray {
    stdin: Mutex<Option<ChildStdin>>,
    listeners: Arc<Listeners>,
    next: AtomicU64,
    bridge: Child,
    _group: Group,
}

impl Ray {
    pub fn connect(
        address: &str,
        program: &Program,
        resources: &Resources,
        folder: &Path,
        monitor: Arc<dyn Monitor>,
    ) -> Result<Self> {
        let python = std::env::var_os("NASRHAI_PYTHON").unwrap_or("python3".into());
        let log = folder.join(LOG);
        let mut command = Command::new(&python);
        command
            .args(["-c", BRIDGE])
            .env("RAY_USAGE_STATS_ENABLED", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // Not the user's folder, where a file named like a module would take its place.
        command.current_dir(folder).stderr(File::create(&log).map_err(Error::io("write", &log))?);
        let (group, mut bridge) = Group::spawn(&mut command).map_err(|cause| {
            error!("cannot start {}: {cause}", python.display())
                .hint("set NASRHAI_PYTHON to a Python that has Ray")
        })?;
        let lines = BufReader::new(bridge.stdout.take().expect("it is piped")).lines();
        let listeners = Arc::new(Mutex::new(Some(HashMap::new())));
        let ray = Self {
            stdin: bridge.stdin.take().into(),
            listeners: listeners.clone(),
            next: 0.into(),
            bridge,
            _group: group,
        };

        let cpus = resources.cpus.unwrap_or(1.0);
        ray.send(&json!({
            "address": address, "command": program.command, "cpus": cpus, "gpus": resources.gpus.unwrap_or(0.0),
            "folder": program.folder.as_deref().map(Path::to_string_lossy), "run": folder.to_string_lossy(),
            "env": HashMap::<_, _>::from_iter(thread_limits(cpus)), "guard": GUARD,
        }));
        let (ready, connected) = mpsc::channel();
        let watcher = monitor.clone();
        spawn(move || {
            for message in lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
                match message {
                    Message::Ready => _ = ready.send(()),
                    Message::Warning(text) => monitor.warn(&text),
                    Message::Task(id, event) => {
                        let listener =
                            lock(&listeners).as_ref().and_then(|all| all.get(&id).cloned());
                        _ = listener.map(|listener: SyncSender<Event>| listener.send(event));
                    }
                }
            }
            *lock(&listeners) = None;
        })?;
        loop {
            match connected.recv_timeout(Duration::from_millis(50)) {
                Err(RecvTimeoutError::Timeout) if !watcher.should_stop() => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let said = last_lines(&std::fs::read(&log).unwrap_or_default());
                    return Err(error!("cannot use the Ray cluster at {address}").hint(said));
                }
                _ => return Ok(ray),
            }
        }
    }

    /// If the bridge is gone, its listeners find out.
    fn send(&self, message: &serde_json::Value) {
        _ = lock(&self.stdin)
            .as_mut()
            .map(|stdin| stdin.write_all(format!("{message}\n").as_bytes()));
    }
}

/// Cancels its task, if that is still running.
struct Task<'a>(&'a Ray, u64);

impl Drop for Task<'_> {
    fn drop(&mut self) {
        lock(&self.0.listeners).as_mut().map(|all| all.remove(&self.1));
        self.0.send(&json!({ "cancel": self.1 }));
    }
}

impl Launcher for Ray {
    fn launch(
        &self,
        request: &Request,
        _slot: usize,
        events: SyncSender<Event>,
    ) -> Result<Box<dyn Send + '_>> {
        let id = self.next.fetch_add(1, Ordering::Relaxed);
        let gone = || {
            error!("the link to the Ray cluster is lost")
                .hint(format!("{LOG} in the run's folder may say why"))
        };
        lock(&self.listeners).as_mut().ok_or_else(gone)?.insert(id, events);
        self.send(&json!({ "id": id, "input": request.input, "output": request.folder.to_string_lossy() }));
        Ok(Box::new(Task(self, id)))
    }
}

impl Drop for Ray {
    fn drop(&mut self) {
        lock(&self.stdin).take();
        let start = Instant::now();
        while start.elapsed() < FAREWELL && matches!(self.bridge.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(10));
        }
        _ = self.bridge.kill().and_then(|()| self.bridge.wait());
    }
}
