//! Processes that cannot outlive us, even if we are killed.

use std::io;
use std::process::{Child, Command, Stdio};

/// Kills its process group when its standard input closes, as that does however its parent dies.
pub const GUARD: [&str; 3] = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"];

/// A process with all that it starts. Dropping this ends them.
///
/// On Unix they share a process group with a [`GUARD`], and the terminal's Ctrl-C does not reach
/// them. On Windows the process's tree is ended, but only while both it and we still run.
pub struct Group {
    #[cfg(unix)]
    guard: Child,
    #[cfg(not(unix))]
    process: u32,
}

#[cfg(unix)]
impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;

        let mut guard = Command::new(GUARD[0]);
        guard.args(&GUARD[1..]).process_group(0);
        let group = Self {
            guard: guard
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()?,
        };
        let child = command.process_group(group.guard.id() as i32).spawn()?;
        Ok((group, child))
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // This closes the pipe first.
        _ = self.guard.wait();
    }
}

#[cfg(not(unix))]
impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        command.spawn().map(|child| (Self { process: child.id() }, child))
    }
}

#[cfg(not(unix))]
impl Drop for Group {
    fn drop(&mut self) {
        let mut kill = Command::new("taskkill");
        _ = kill
            .args(["/F", "/T", "/PID", &self.process.to_string()])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
    }
}
