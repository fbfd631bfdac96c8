//! A server in a process of its own, and what the kernel says that it costs.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::SocketAddr,
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

use clap::ValueEnum;
use sezzlee::BoxError;

use crate::{
    issuer::{ISSUER, ISSUER_URL},
    servers::Kind,
};

pub struct ServerProcess {
    child: Child,
    output: BufReader<ChildStdout>,
    pub address: SocketAddr,
}

impl ServerProcess {
    pub fn start(kind: Kind, data: Option<&Path>) -> Result<Self, BoxError> {
        let name = kind.to_possible_value().ok_or("a server without a name")?;
        let mut command = Command::new(std::env::current_exe()?);
        if kind == Kind::Oauth {
            command.env(ISSUER_URL, &ISSUER.url);
        }
        // The server ends when its standard input does, however this process ends.
        let mut child = command
            .args(["serve", name.get_name()])
            .args(data)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut output = BufReader::new(child.stdout.take().ok_or("no standard output")?);
        let mut address = String::new();
        output.read_line(&mut address)?;
        let address = address.trim().parse().map_err(|_| format!("{kind:?} did not start"))?;
        Ok(Self { child, output, address })
    }

    pub fn write_line(&mut self, line: &str) -> Result<(), BoxError> {
        let input = self.child.stdin.as_mut().ok_or("no standard input")?;
        Ok(input.write_all([line, "\n"].concat().as_bytes())?)
    }

    pub fn read_line(&mut self) -> Result<String, BoxError> {
        let mut line = String::new();
        match self.output.read_line(&mut line)? {
            0 => Err("the server closed its output".into()),
            _ => Ok(line),
        }
    }

    /// User and kernel time of all its threads.
    pub fn cpu_time(&self) -> Result<Duration, BoxError> {
        let mut nanoseconds = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.child.id()))? {
            let statistics =
                fs::read_to_string(thread?.path().join("schedstat")).unwrap_or_default();
            nanoseconds +=
                statistics.split(' ').next().and_then(|time| time.parse().ok()).unwrap_or(0);
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    pub fn resident_mib(&self) -> Result<f64, BoxError> {
        memory_mib(self.child.id(), "VmRSS:")
    }

    pub fn peak_mib(&self) -> Result<f64, BoxError> {
        memory_mib(self.child.id(), "VmHWM:")
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// `field` is `VmRSS:` for now, or `VmHWM:` for the peak.
pub fn memory_mib(process: u32, field: &str) -> Result<f64, BoxError> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field)).ok_or("no such field")?;
    Ok(kib.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

pub fn pin_to_core(core: usize) -> Result<(), BoxError> {
    core_affinity::set_for_current(core_affinity::CoreId { id: core })
        .then_some(())
        .ok_or("this benchmark needs cores 0 and 1".into())
}
