//! The first process inside bubblewrap. It is this same program.
//!
//! It opens the ports that lead out, and hands their sockets to the proxy, which then serves them
//! from outside. When the command ends or is stopped, it gives what is left time to end by itself.

use std::{
    env,
    ffi::OsString,
    fs::File,
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    net::{Ipv4Addr, Ipv6Addr, TcpListener},
    os::{
        fd::{AsFd, AsRawFd},
        unix::net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
    process::{self, Command},
};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use crate::reaper;

/// The first argument with which this program runs so. A folder, the ports and the command follow.
const COMMAND: &str = "__sandbox";
/// The most that one message can carry.
const MAX_SOCKETS: usize = 253;

pub(super) fn prefix(helper: &Path, folder: &Path, ports: &[u16]) -> Vec<OsString> {
    let ports: Vec<_> = ports.iter().map(u16::to_string).collect();
    vec![helper.into(), COMMAND.into(), folder.into(), ports.join(",").into()]
}

/// If this process was started inside a sandbox, does that work and exits.
pub(super) fn run_if_asked() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [role, folder, ports, program, rest @ ..] = &arguments[..] else { return };
    // Anywhere but as the first process of a sandbox, it would signal what is not its own.
    if role != COMMAND || process::id() != 1 {
        return;
    }
    let ports: Vec<_> = ports.to_string_lossy().split(',').flat_map(str::parse).collect();
    let run = || {
        if !ports.is_empty() {
            hand_over(folder.as_ref(), &ports)?;
        }
        reaper::run_to_end(Command::new(program).args(rest), || false)
    };
    process::exit(run().unwrap_or_else(|error: io::Error| {
        eprintln!("{} could not be run: {error}", program.display());
        127
    }));
}

/// A port below 1024 cannot be opened here, and is left to the clients that use the proxy.
fn hand_over(folder: &Path, ports: &[u16]) -> io::Result<()> {
    let open = |port: &u16| {
        let old = TcpListener::bind((Ipv4Addr::LOCALHOST, *port));
        old.into_iter().chain(TcpListener::bind((Ipv6Addr::LOCALHOST, *port)))
    };
    let listeners: Vec<_> = ports.iter().flat_map(open).take(MAX_SOCKETS).collect();
    let sockets: Vec<_> = listeners.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_SOCKETS))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&sockets));
    let proxy = UnixStream::connect(socket_in(&File::open(folder)?))?;
    sendmsg(&proxy, &[IoSlice::new(b".")], &mut attached, SendFlags::empty())?;
    Ok(())
}

/// The proxy's end of `hand_over`. It takes one message, which comes before the command starts.
pub(super) struct Handover(UnixListener);

impl Handover {
    pub(super) fn open(folder: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(socket_in(&File::open(folder)?))?;
        listener.set_nonblocking(true).map(|()| Self(listener))
    }

    pub(super) async fn receive(self) -> io::Result<Vec<TcpListener>> {
        let (sender, _) = tokio::net::UnixListener::from_std(self.0)?.accept().await?;
        let read = || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_SOCKETS))];
            let mut attached = RecvAncillaryBuffer::new(&mut space);
            let flags = RecvFlags::CMSG_CLOEXEC;
            recvmsg(&sender, &mut [IoSliceMut::new(&mut [0])], &mut attached, flags)?;
            let sockets = attached.drain().filter_map(|message| match message {
                RecvAncillaryMessage::ScmRights(sockets) => Some(sockets),
                _ => None,
            });
            Ok(sockets.flatten().map(TcpListener::from).collect())
        };
        sender.async_io(tokio::io::Interest::READABLE, read).await
    }
}

/// By way of the open folder, because a socket's path may have only 107 bytes.
fn socket_in(folder: &File) -> PathBuf {
    format!("/proc/self/fd/{}/proxy", folder.as_raw_fd()).into()
}
