//! Runs Z3, which is another program and is spoken to in SMT-LIB.

use std::io::{ErrorKind, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::settings::Settings;

/// Which Z3 to run, and for how long.
#[derive(Clone, Debug)]
pub struct Solver {
    /// The program: a path, or a name to be found on `PATH`.
    pub program: PathBuf,
    /// How long it may take over one question.
    pub time_limit: Duration,
}

impl Default for Solver {
    fn default() -> Self {
        Self { program: "z3".into(), time_limit: Duration::from_secs(60) }
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Unsatisfiable,
    /// Some forest fits. These are the values that were asked for, as they were printed.
    Satisfiable(Vec<String>),
    /// The solver did not decide, for this reason.
    Unknown(&'static str),
}

impl Solver {
    /// Runs a script that has one `check-sat`, and then a `get-value` of numbers that are not negative.
    pub(super) fn ask(&self, script: &str, settings: &Settings) -> Result<Answer> {
        let Some(reply) = self.reply(script, settings)? else {
            return Ok(Answer::Unknown("the solver reached its time limit"));
        };
        let (verdict, rest) = reply.split_once('\n').unwrap_or((&reply, ""));
        let words = rest.split(|c: char| c.is_whitespace() || c == '(' || c == ')');
        let values = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        match verdict.trim() {
            "unsat" => Ok(Answer::Unsatisfiable),
            "sat" => Ok(Answer::Satisfiable(values.map(str::to_owned).collect())),
            "unknown" => Ok(Answer::Unknown("the solver gave up")),
            "timeout" => Ok(Answer::Unknown("the solver reached its time limit")),
            other if other.contains("out of memory") => {
                Ok(Answer::Unknown("the solver ran out of memory"))
            }
            other => Err(Error::Solver(format!(
                "{} did not answer as Z3 does: `{other:.200}`",
                self.program.display()
            ))),
        }
    }

    /// What the program printed, or nothing at the time limit.
    fn reply(&self, script: &str, settings: &Settings) -> Result<Option<String>> {
        if !script.contains("(set-logic QF_LIA)") {
            return self.run(script, &[], self.time_limit, settings);
        }
        // Z3's usual strategy takes several times as long on most linear problems. But it answers
        // some at once on which this one is lost, so it gets the last tenth of the time.
        let direct = ["tactic.default_tactic=smt", "smt.arith.solver=2"];
        let reserve = self.time_limit / 10;
        match self.run(script, &direct, self.time_limit - reserve, settings)? {
            None => self.run(script, &[], reserve, settings),
            reply => Ok(reply),
        }
    }

    fn run(
        &self,
        script: &str,
        options: &[&str],
        time_limit: Duration,
        settings: &Settings,
    ) -> Result<Option<String>> {
        settings.progress.check()?;
        // Files, unlike pipes, never make either side wait.
        let files = || {
            let (mut input, output) = (tempfile::tempfile()?, tempfile::tempfile()?);
            input.write_all(script.as_bytes())?;
            input.rewind()?;
            Ok([input, output.try_clone()?, output.try_clone()?, output])
        };
        let [input, out, err, mut output] =
            files().map_err(Error::at::<std::io::Error>(std::env::temp_dir()))?;
        // Z3's own limit ends it even if this process is killed.
        let seconds = time_limit.as_secs().saturating_add(1).min(1_000_000);
        let limits = [
            format!("-T:{seconds}"),
            format!("-memory:{}", (settings.memory_limit() >> 20).clamp(256, 1 << 30)),
        ];
        let mut command = Command::new(&self.program);
        command
            .args(options)
            .args(["-smt2", "-in"])
            .args(limits)
            .stdin(Stdio::from(input))
            .stdout(out)
            .stderr(err);
        // Z3 heeds Ctrl-C even if it was told to ignore it, so it then leaves the terminal's group.
        #[cfg(unix)]
        if crate::signals::ignores_signal(signal_hook::consts::SIGINT) == Some(true) {
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        let mut child = command.spawn().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::Solver(format!(
                "{} was not found. Install Z3 (`apt install z3`, `brew install z3` or \
                 `pip install z3-solver`), or say where it is with --z3",
                self.program.display()
            )),
            _ => Error::at(&self.program)(cause),
        })?;
        let started = Instant::now();
        while child.try_wait().map_err(Error::at(&self.program))?.is_none() {
            if started.elapsed() > time_limit || settings.progress.check().is_err() {
                child.kill().and_then(|()| child.wait()).map_err(Error::at(&self.program))?;
                return settings.progress.check().map(|()| None);
            }
            std::thread::sleep(
                (started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        }
        if child.wait().is_ok_and(|status| status.code().is_none()) {
            // A signal to the whole job may reach the solver a moment before it reaches us.
            std::thread::sleep(Duration::from_millis(200));
        }
        settings.progress.check()?;
        let mut reply = Vec::new();
        output
            .rewind()
            .and_then(|()| output.read_to_end(&mut reply))
            .map_err(Error::at(&self.program))?;
        Ok(Some(String::from_utf8_lossy(&reply).into_owned()))
    }
}
