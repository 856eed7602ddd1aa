//! Where a token comes from: the keychain, or on a machine with none, a variable or a command.

use std::io;

use anyhow::{Result, anyhow};
use nightjar_model::config::TokenSource;
use nightjar_services::Token;
use nightjar_worker::{
    Home,
    setup::{NewToken, TokenNeed},
};

use super::questions::Questions::Asked;
use crate::{args::InitArgs, auth, output, workspace};

const USUAL_VARIABLE: &str = "NIGHTJAR_TOKEN";

pub(super) async fn from_flags(home: &Home, args: &InitArgs) -> Result<Option<NewToken>> {
    let source = match (&args.token_env, &args.token_command) {
        (Some(name), _) => TokenSource::variable(name).map_err(|it| anyhow!("--token-env: {it}")),
        (_, Some(line)) => {
            command(home, line).await?.map_err(|it| anyhow!("--token-command: {it}"))
        }
        _ if args.token_stdin => return Ok(Some(NewToken::Typed(auth::piped_token(io::stdin())?))),
        _ => return Ok(None),
    };
    source.map(|source| Some(NewToken::From(source)))
}

/// `None` goes on without one.
pub(super) async fn ask(home: &Home, need: &TokenNeed) -> Result<Option<NewToken>> {
    if let Some(line) = &need.tool_command {
        let tool = line.split(' ').next().unwrap_or_default();
        let question = format!("{tool} is logged in to {}. Use its token?", need.host);
        if Asked.agrees(&question, !need.is_known)?
            && let Ok(source) = command(home, line).await?
        {
            return Ok(Some(NewToken::From(source)));
        }
    }
    if std::env::var_os(USUAL_VARIABLE).is_some_and(|token| !token.is_empty())
        && Asked.agrees(
            &format!("${USUAL_VARIABLE} is set. Is it the token for {}?", need.host),
            !need.is_known,
        )?
    {
        return Ok(Some(NewToken::From(TokenSource::Env(USUAL_VARIABLE.into()))));
    }
    if let Some((page, scopes)) = need.page.as_ref().zip(need.scopes.as_ref()) {
        output::line(format_args!("Create a token at {page}\nIt needs {scopes}."))?;
    }
    if need.has_keychain {
        return Ok(ask_for_token(need)?.map(NewToken::Typed));
    }
    output::line("This machine has no keychain, and Nightjar never writes a token to a file.")?;
    output::line(format_args!(
        "With no password manager, press Ctrl+C, paste the token into `read -rs {USUAL_VARIABLE}; export {USUAL_VARIABLE}`, and start again."
    ))?;
    let choices = ["A command that prints it", "An environment variable", "Go on without a token"];
    loop {
        let question = format!("Where does the token for {} come from?", need.host);
        let source = match Asked.choice(&question, &choices.map(String::from))? {
            0 => command(home, &Asked.text("The command, such as `pass show forge`", "")?).await?,
            1 => TokenSource::variable(&Asked.text("The variable's name", "")?),
            _ => return Ok(None),
        };
        match source {
            Ok(source) => return Ok(Some(NewToken::From(source))),
            Err(advice) => output::line(advice)?,
        }
    }
}

fn ask_for_token(need: &TokenNeed) -> Result<Option<Token>> {
    let question = format!("Token for {} (hidden; empty to go on without)", need.host);
    loop {
        match Asked.secret(&question)?.trim() {
            "" => return Ok(None),
            typed => match Token::new(typed) {
                Ok(token) => return Ok(Some(token)),
                Err(error) => output::line(error)?,
            },
        }
    }
}

/// The inner error is advice on what was typed.
async fn command(home: &Home, typed: &str) -> Result<Result<TokenSource, &'static str>> {
    workspace::trying(home, async |setup| Ok(setup.token_command(typed))).await
}
