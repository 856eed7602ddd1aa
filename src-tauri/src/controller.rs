//! Obeys the menu, and keeps tray and window true. It follows the worker through the API, so
//! an embedded one and one that it has attached to are the same to it.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use anyhow::Result;
use futures_util::StreamExt;
use nightjar_api::{AppRequest, Client, Event, Overview, Quit};
use nightjar_model::{backoff::Backoff, config::Sandbox, pause::PauseLength};
use nightjar_services::login_item::LoginItem;
use nightjar_worker::{Context, Control, NightPlanner, Sandboxes, StopSignals, alerts};
use tokio::{
    sync::{
        Notify,
        mpsc::{UnboundedReceiver, UnboundedSender},
        watch,
    },
    time::sleep,
};

use crate::{
    notifications,
    supervisor::Supervisor,
    tray::{self, Command, Tray, View},
    window::Opener,
};

const RECONNECT: Backoff = Backoff::new(Duration::from_millis(25), Duration::from_secs(2));

/// The login item can be changed in the system's settings, which tell nobody.
const REFRESH: Duration = Duration::from_mins(5);

pub(crate) struct TrayController {
    context: Arc<Context>,
    /// `None` if there is no library to make one with.
    tray: Option<Tray>,
    window: Opener,
    login_item: Option<LoginItem>,
    commands: UnboundedSender<Command>,
    /// The page to show as soon as a worker answers.
    wanted: Option<String>,
}

/// What is known of the worker. Both are `None` while none answers.
#[derive(Default)]
struct Link {
    client: watch::Sender<Option<Client>>,
    overview: watch::Sender<Option<Overview>>,
    news: Notify,
}

impl TrayController {
    pub(crate) fn new(
        context: Arc<Context>,
        tray: Option<Tray>,
        commands: UnboundedSender<Command>,
    ) -> Result<Self> {
        let login_item = LoginItem::of(context.home().config_file());
        if let Some(Err(error)) = login_item.as_ref().map(LoginItem::repair) {
            tracing::warn!("{error}");
        }
        Ok(Self { window: Opener::new()?, wanted: None, context, tray, login_item, commands })
    }

    pub(crate) async fn run(
        mut self,
        inbox: UnboundedReceiver<Command>,
        signals: StopSignals,
        hidden: bool,
    ) {
        let supervisor = Supervisor::default();
        let link = Link::default();
        let context = self.context.clone();
        let commands = self.commands.clone();
        let has_tray = self.tray.is_some();
        let first_window = async {
            if !(hidden && has_tray && tray::host_appears().await) {
                commands.send(Command::Open(None)).ok();
            }
            std::future::pending().await
        };
        let notify = async |alert| {
            notifications::show(alert, commands.clone()).await.map_err(|error| error.to_string())
        };
        tokio::select! {
            biased;
            () = supervisor.run(&context, || link.news.notify_one()) => {}
            () = first_window => {}
            never = follow(&context, &link, &supervisor, &commands) => match never {},
            never = alerts::show_on_desktop(&context, notify, &link.news) => match never {},
            never = self.obey(inbox, signals, &link, &supervisor) => match never {},
        }
    }

    async fn obey(
        &mut self,
        mut inbox: UnboundedReceiver<Command>,
        mut signals: StopSignals,
        link: &Link,
        supervisor: &Supervisor,
    ) -> Infallible {
        let mut client = link.client.subscribe();
        let mut overview = link.overview.subscribe();
        let mut starts_at_login = false;
        loop {
            let command = tokio::select! {
                biased;
                // Each start of a worker has a new token, and may have a new port. This comes first,
                // or a window that has just been opened for that worker would be loaded twice.
                Ok(()) = client.changed() => self.window.is_open().then_some(Command::SignInAgain),
                Some(command) = inbox.recv() => Some(command),
                () = signals.next() => Some(Command::Quit(Quit::Now)),
                Ok(()) = overview.changed() => None,
                () = sleep(REFRESH) => match self.starts_at_login() == starts_at_login {
                    true => continue,
                    false => None,
                },
            };
            let client = client.borrow().clone();
            let overview = overview.borrow().clone();
            if let Err(error) = self.act(command, client.as_ref(), supervisor).await {
                tracing::error!("{error:#}");
            }
            starts_at_login = self.starts_at_login();
            let view = View {
                overview: overview.as_ref(),
                is_embedded: *supervisor.is_embedded.borrow(),
                starts_at_login,
            };
            if let Some(Err(error)) = self.tray.as_mut().map(|tray| tray.show(&view)) {
                tracing::warn!("The tray could not be updated: {error}");
            }
        }
    }

    fn starts_at_login(&self) -> bool {
        self.login_item.as_ref().is_some_and(LoginItem::is_on)
    }

    async fn act(
        &mut self,
        command: Option<Command>,
        client: Option<&Client>,
        supervisor: &Supervisor,
    ) -> Result<()> {
        let control = Control::new(self.context.clone());
        let pause = |length| {
            control.pause(&self.context.home().read_config().unwrap_or_default(), length).map(drop)
        };
        let mut raises = true;
        match command {
            Some(Command::RunNow) => control.request_pickup(None).map(drop)?,
            Some(Command::Pause) => pause(PauseLength::UntilResumed)?,
            Some(Command::PauseForAnHour) => pause(PauseLength::AN_HOUR)?,
            Some(Command::PauseUntilTomorrow) => pause(PauseLength::UntilTomorrow)?,
            Some(Command::Resume) => drop(control.resume()?),
            Some(Command::DismissFailures) => control.dismiss_failures()?,
            Some(Command::ChooseForTonight(ticket, choice)) => {
                let config = self.context.home().read_config()?.into();
                NightPlanner::new(self.context.clone()).choose(&config, &ticket, choice).await?;
            }
            Some(Command::TurnSandboxOff) => {
                Sandboxes::new(self.context.clone()).turn(Sandbox::Off)?
            }
            Some(Command::StartAtLogin(on)) => {
                if let Some(item) = &self.login_item {
                    item.set(on)?;
                }
            }
            Some(Command::Browse(url)) => crate::window::browse(&url.parse()?),
            Some(Command::Quit(when)) => drop(supervisor.quit.send_replace(Some(when))),
            Some(Command::Open(route)) => self.wanted = Some(route.unwrap_or_default()),
            Some(Command::SignInAgain) => {
                raises = self.wanted.is_some();
                self.wanted.get_or_insert_default();
            }
            Some(Command::Refresh) | None => {}
        }
        let Some((client, route)) = client.and_then(|client| Some((client, self.wanted.take()?)))
        else {
            return Ok(());
        };
        let obstacle = match self.tray {
            None => "?tray=no-library",
            Some(_) if !tray::has_host().await => "?tray=no-host",
            Some(_) => "",
        };
        self.window.show(client.sign_in_url(&format!("{route}{obstacle}")).await?, raises).await
    }
}

async fn follow(
    context: &Context,
    link: &Link,
    supervisor: &Supervisor,
    commands: &UnboundedSender<Command>,
) -> Infallible {
    let mut failures = 0;
    loop {
        if let Ok(client) = Client::of(context.home())
            && let Ok(events) = client.events().await
        {
            link.client.send_replace(Some(client));
            let mut events = pin!(events);
            while let Some(event) = events.next().await {
                match event {
                    Event::Overview { overview } => {
                        link.overview.send_replace(Some(*overview));
                        link.news.notify_one();
                    }
                    Event::App { request } => drop(commands.send(request.into())),
                    Event::Activity { .. } => {}
                }
            }
            link.client.send_replace(None);
            link.overview.send_replace(None);
            failures = 0;
        }
        supervisor.vacancy.notify_waiters();
        failures += 1;
        sleep(RECONNECT.delay(failures)).await;
    }
}

impl From<AppRequest> for Command {
    fn from(request: AppRequest) -> Self {
        match request {
            AppRequest::Show => Self::Open(None),
            AppRequest::Refresh => Self::Refresh,
            AppRequest::Quit(when) => Self::Quit(when),
        }
    }
}
