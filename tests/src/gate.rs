//! A point at which an agent's script waits for the test. It is a port of this machine, because a
//! container shares no folder with it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    time::Duration,
};

use serde_json::json;

use crate::{Workspace, wait_for};

/// For a script. It says its task, and goes on when it is released.
pub const WAIT: &str =
    r#"bash -c 'exec 3<>/dev/tcp/127.0.0.1/$GATE; echo "$NIGHTJAR_TASK" >&3; read -r _ <&3'"#;

pub struct Gate(TcpListener);

/// A script that waits.
pub struct Waiting {
    pub task: String,
    stream: TcpStream,
}

impl Gate {
    pub fn open(workspace: &mut Workspace) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        workspace.set_variable("GATE", port.to_string());
        workspace.configure_repo(
            json!({"pass_env": ["GATE"], "allow_hosts": [format!("localhost:{port}")]}),
        );
        Self(listener)
    }

    #[track_caller]
    pub fn next(&self) -> Waiting {
        wait_for("a script at the gate", || self.try_next())
    }

    pub fn try_next(&self) -> Option<Waiting> {
        let (stream, _) = self.0.accept().ok()?;
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let mut task = String::new();
        BufReader::new(&stream).read_line(&mut task).unwrap();
        Some(Waiting { task: task.trim().into(), stream })
    }
}

impl Waiting {
    /// It may have been ended meanwhile.
    pub fn release(mut self) {
        self.stream.write_all(b"\n").ok();
    }

    /// Returns once its connection has closed.
    #[track_caller]
    pub fn wait_for_its_end(mut self) {
        assert_eq!(self.stream.read(&mut [0]).unwrap(), 0);
    }
}
