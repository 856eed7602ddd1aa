//! The morning report as Markdown, to paste where other people read it.

use nightjar_model::{
    run::Run,
    text::{clip, code_span, one_line},
};
use nightjar_worker::ReportResult;

use super::Morning;

const MAX_DETAIL_CHARS: usize = 200;

/// A ticket's or an agent's words, so that they are no markup and mention nobody.
fn plain(text: &str) -> String {
    let escaped = |c: char| if r"\`*_[]<>~&".contains(c) { format!("\\{c}") } else { c.into() };
    let word = |word: &str| match word.contains('@') {
        true => code_span(word),
        false => word.chars().map(escaped).collect(),
    };
    Vec::from_iter(clip(&one_line(text), MAX_DETAIL_CHARS).split(' ').map(word)).join(" ")
}

/// The title, as a link to the pull request or else to the ticket.
fn name(run: &Run) -> String {
    let url = run.pr_url.as_ref().or(run.ticket_url.as_ref()).filter(|it| it.starts_with("http"));
    let title = match url {
        Some(url) => format!("[{}]({})", plain(&run.title), url.replace(')', "%29")),
        None => plain(&run.title),
    };
    format!("{title} ({})", plain(&run.task_key.label_in(&run.repo)))
}

fn result(ReportResult { run, verdict, depth, size, .. }: &ReportResult) -> String {
    let standing = match verdict {
        Some(verdict) => format!("**{}**. {}", verdict.level, plain(&verdict.reason)),
        None => plain(&run.result()),
    };
    let size = size.map(|it| format!(" {it}.")).unwrap_or_default();
    format!("{}- {}: {standing}{size}", "  ".repeat(*depth), name(run))
}

impl Morning {
    pub(super) fn markdown(&self) -> String {
        let with = |run: &Run, detail: &str| format!("- {}: {}", name(run), plain(detail));
        let questions =
            self.questions.iter().map(|run| with(run, run.question.as_deref().unwrap_or_default()));
        let approvals = self.approvals.iter().map(|it| format!("- {}", plain(&it.headline())));
        let sections: [(_, Vec<_>); 4] = [
            ("Merged", self.merged.iter().map(|run| format!("- {}", name(run))).collect()),
            ("Waiting for an answer", questions.chain(approvals).collect()),
            ("To review", self.to_review.iter().map(result).collect()),
            ("Failed", self.failures.iter().map(|run| with(run, &run.result())).collect()),
        ];
        let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
        let sections =
            sections.map(|(heading, lines)| format!("\n\n**{heading}**\n\n{}", lines.join("\n")));
        format!("**Nightjar:** {}{}", self.headline(), String::from_iter(sections))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_no_markup_and_no_mention() {
        assert_eq!(plain("[a](b) <i>\n@all"), "\\[a\\](b) \\<i\\> `@all`");
    }
}
