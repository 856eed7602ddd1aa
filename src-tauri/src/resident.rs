//! The process that stays: the tray on the main thread, and all else on one more.

use std::{
    io::{self, IsTerminal},
    panic,
    sync::Arc,
    thread,
    time::Duration,
};

use anyhow::{Result, bail};
use nightjar_api::{AppRequest, Client, Quit};
use nightjar_exec::{Environment, with_login_shell};
use nightjar_worker::{Context, Home, Lock, StopSignals, SystemClock, logging};
use tauri::RunEvent;
use tokio::{runtime, sync::mpsc};

use crate::{
    controller::TrayController,
    tray::{self, Command, Tray},
};

/// How long a log-out is held up while the agents are stopped and their work is saved.
const TIME_TO_SAVE: Duration = Duration::from_secs(15);

pub(crate) fn run(home: Home, hidden: bool) -> Result<()> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    home.prepare()?;
    let Some(_only_app) = Lock::try_take(&home.app_lock())? else {
        println!("Nightjar is already running for {}", home.root().display());
        return if hidden { Ok(()) } else { runtime.block_on(raise_the_first(&home)) };
    };
    logging::start(&home, io::stdout, io::stdout().is_terminal());

    #[cfg_attr(not(target_os = "macos"), expect(unused_mut))]
    let mut app = tauri::Builder::default().build(crate::tauri_context())?;
    #[cfg(target_os = "macos")]
    app.set_activation_policy(tauri::ActivationPolicy::Accessory);

    let (commands, inbox) = mpsc::unbounded_channel();
    let tray = Tray::new(app.handle(), commands.clone());
    let handle = app.handle().clone();
    let (from_system, (has_ended, ended)) = (commands.clone(), std::sync::mpsc::channel::<()>());
    let work = async move || {
        let signals = StopSignals::listen()?;
        let environment = with_login_shell(Environment::inherited()).await;
        let context = Context::open_to_work(home, environment, Arc::new(SystemClock))?;
        TrayController::new(context, tray, commands)?.run(inbox, signals, hidden).await;
        Ok(())
    };
    let working = thread::spawn(move || {
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| runtime.block_on(work())));
        drop(has_ended);
        handle.exit(0);
        outcome
    });
    app.run_return(move |_, event| match event {
        // Only the other thread ends the app, once the work is saved.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        // A log-out of macOS or Windows sends no signal, and ends the process when this returns.
        RunEvent::Exit => {
            tray::freeze();
            from_system.send(Command::Quit(Quit::Now)).ok();
            ended.recv_timeout(TIME_TO_SAVE).ok();
        }
        // macOS starts no second process when the app is opened again.
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => drop(from_system.send(Command::Open(None))),
        _ => {}
    });
    working.join().flatten().unwrap_or_else(|panic| panic::resume_unwind(panic))
}

async fn raise_the_first(home: &Home) -> Result<()> {
    // It may itself have only just started.
    for _ in 0..100 {
        if async { Client::of(home)?.ask_app(AppRequest::Show).await }.await.is_ok() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    bail!("the running app does not answer. Its log is in {}", home.root().join("logs").display())
}
