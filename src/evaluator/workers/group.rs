//! Processes that cannot outlive us, even if we are killed.

use std::io;
use std::process::{Child, Command, Stdio};

/// A process with all that it starts. Dropping this ends them.
///
/// On Unix they share a process group with a guard, which waits on a pipe that only we hold and
/// kills the group when that closes. The terminal's Ctrl-C does not reach the group.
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

        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"]).process_group(0);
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
