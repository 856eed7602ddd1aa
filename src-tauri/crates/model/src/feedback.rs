//! What a pull request needs next. Each run on it is called a round.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    config::PullSettings,
    ids::Revision,
    issue::Marker,
    pull::{CheckRun, CheckState, CommentLocation, Pull, PullComment, ReviewState},
    run::{Handled, RunKind},
    stack::StackNeed,
    text::{caseless, code_span, counted, pattern},
    visible::visible,
};

pub struct PullFacts<'a> {
    pub pull: &'a Pull,
    pub is_ours: bool,
    /// Those that may direct an agent, oldest first.
    pub comments: &'a [PullComment],
    pub conflicts: bool,
    pub checks: &'a [CheckRun],
    pub base_checks: &'a [CheckRun],
    pub handled_rounds: &'a [Handled],
    pub base_wait: &'a BaseWait,
    pub stack: &'a StackNeed,
}

/// Whether a pull request is a draft because its checks failed on its base too.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum BaseWait {
    #[default]
    None,
    StillRed,
    /// The base or the settings have changed since. This stands for the two as they are now.
    MayBeOver(Revision),
}

#[derive(Debug, Default)]
pub struct FeedbackPlan {
    pub round: Option<FeedbackRound>,
    pub needs_human: Vec<NeedsHuman>,
}

#[derive(Debug)]
pub struct FeedbackRound {
    pub handled: Handled,
    pub comments: Vec<PullComment>,
    pub checks: Vec<CheckRun>,
}

/// Something that is left to a person, and said once.
#[derive(Debug, PartialEq, Eq)]
pub struct NeedsHuman {
    pub marker: Marker,
    pub words: String,
}

impl PullFacts<'_> {
    /// A stack is put right first, since the diff is not its own until then. People come next, and
    /// then a conflict, since a merge may well change what the checks say.
    pub fn plan(&self, settings: &PullSettings) -> FeedbackPlan {
        let mut needs_human = Vec::new();
        if let StackNeed::SetAside(blocker) = self.stack {
            needs_human.push(NeedsHuman {
                marker: Marker::of(&format!("set aside={blocker}")),
                words: format!(
                    "This builds on {blocker}, which was closed without merging, so it is now a draft. \
                     Reopen that one, or close this one too and retry its ticket."
                ),
            });
            return FeedbackPlan {
                round: self.for_comments(settings, &mut needs_human),
                needs_human,
            };
        }
        let rounds = [
            self.for_stack(),
            self.for_comments(settings, &mut needs_human),
            self.for_conflict(settings, &mut needs_human),
            self.for_recheck(),
            self.for_checks(settings, &mut needs_human),
        ];
        FeedbackPlan { round: rounds.into_iter().flatten().next(), needs_human }
    }

    fn for_comments(
        &self,
        settings: &PullSettings,
        needs_human: &mut Vec<NeedsHuman>,
    ) -> Option<FeedbackRound> {
        let is_mention = |comment: &PullComment| mentions(&comment.body, &settings.mention);
        let is_request = |comment: &&PullComment| match comment.location {
            _ if comment.marker().is_some()
                || self
                    .last_round_with(&comment.id)
                    .is_some_and(|(round, _)| !round.has_failed) =>
            {
                false
            }
            CommentLocation::Thread { is_resolved: true, .. } => false,
            CommentLocation::Review(ReviewState::Approved | ReviewState::Withdrawn) => {
                is_mention(comment)
            }
            _ => is_mention(comment) || (self.is_ours && !visible(&comment.body).trim().is_empty()),
        };
        let mut comments: Vec<_> = self.comments.iter().filter(is_request).cloned().collect();
        let new: Vec<_> =
            comments.iter().filter(|it| self.last_round_with(&it.id).is_none()).collect();
        // A person who asks by name, or in Nightjar, is never capped. Two bots could go on for ever.
        let is_users_own =
            |comment: &PullComment| self.is_ours && comment.is_users_review_of(self.pull);
        let is_called = |comment: &PullComment| {
            is_users_own(comment) || (is_mention(comment) && !comment.is_by_bot)
        };
        let is_review = new.iter().any(|it| is_users_own(it))
            || (!new.iter().all(|it| is_called(it))
                && self.has_rounds_left(RunKind::Review, settings, needs_human));
        if !is_review && !new.iter().any(|it| is_called(it)) {
            return None;
        }
        // The call may well be about what the cap has held back.
        comments.retain(|comment| settings.max_review_rounds > 0 || is_called(comment));
        let kind = if is_review { RunKind::Review } else { RunKind::Mention };
        let ids = comments.iter().map(|comment| comment.id.clone()).collect();
        Some(FeedbackRound { handled: Handled::new(kind, ids), comments, checks: Vec::new() })
    }

    fn for_stack(&self) -> Option<FeedbackRound> {
        let StackNeed::Update(id) = self.stack else { return None };
        // A conflict that this round cannot settle gets no second round.
        let ids = vec![id.clone(), self.conflict_id()];
        self.is_new(id).then(|| FeedbackRound::with_no_input(RunKind::Restack, ids))
    }

    fn conflict_id(&self) -> String {
        format!("conflict {}", self.pull.head_tip.as_str())
    }

    fn for_conflict(
        &self,
        settings: &PullSettings,
        needs_human: &mut Vec<NeedsHuman>,
    ) -> Option<FeedbackRound> {
        let kind = RunKind::Conflict;
        let id = self.conflict_id();
        (self.conflicts && self.is_new(&id) && self.has_rounds_left(kind, settings, needs_human))
            .then(|| FeedbackRound::with_no_input(kind, vec![id]))
    }

    fn for_recheck(&self) -> Option<FeedbackRound> {
        let BaseWait::MayBeOver(base) = self.base_wait else { return None };
        let id = format!("recheck {}", base.short());
        (!self.conflicts && self.is_new(&id))
            .then(|| FeedbackRound::with_no_input(RunKind::Recheck, vec![id]))
    }

    fn for_checks(
        &self,
        settings: &PullSettings,
        needs_human: &mut Vec<NeedsHuman>,
    ) -> Option<FeedbackRound> {
        // The forge's checks are bound to fail too, and the user has been told why.
        if *self.base_wait != BaseWait::None {
            return None;
        }
        let id_of =
            |check: &CheckRun| format!("check {} {}", self.pull.head_tip.as_str(), check.name);
        let mut checks = Vec::new();
        for check in self
            .checks
            .iter()
            .filter(|it| it.state == CheckState::Failing && self.is_new(&id_of(it)))
        {
            let on_base = self.base_checks.iter().filter(|it| is_same_check(&it.name, &check.name));
            match on_base.map(|it| it.state).max() {
                Some(CheckState::Failing) if settings.max_ci_rounds > 0 => {
                    needs_human.push(NeedsHuman {
                        marker: Marker::of(&format!("red on base={}", check.name)),
                        words: format!(
                            "The check {} fails on {} too, so Nightjar leaves it. Mend it there.",
                            code_span(&check.name),
                            code_span(self.pull.base.as_str())
                        ),
                    })
                }
                Some(CheckState::Failing | CheckState::Pending) => {}
                _ => checks.push(check.clone()),
            }
        }
        let handled = Handled::new(RunKind::Ci, checks.iter().map(id_of).collect());
        (!checks.is_empty() && self.has_rounds_left(handled.kind, settings, needs_human))
            .then(|| FeedbackRound { handled, comments: Vec::new(), checks })
    }

    fn is_new(&self, id: &str) -> bool {
        let is_a_persons =
            |round: &Handled| matches!(round.kind, RunKind::Review | RunKind::Mention);
        self.last_round_with(id)
            .is_none_or(|(round, later)| round.has_failed && later.iter().any(is_a_persons))
    }

    /// With the rounds that came after it.
    fn last_round_with(&self, id: &str) -> Option<(&Handled, &[Handled])> {
        let place =
            self.handled_rounds.iter().rposition(|round| round.ids.iter().any(|it| it == id))?;
        self.handled_rounds[place..].split_first()
    }

    /// A cap of 0 turns a kind off, which is nothing to announce.
    fn has_rounds_left(
        &self,
        kind: RunKind,
        settings: &PullSettings,
        needs_human: &mut Vec<NeedsHuman>,
    ) -> bool {
        let (cap, what, key) = match kind {
            RunKind::Ci => (settings.max_ci_rounds, "failed checks", "max_ci_rounds"),
            RunKind::Conflict => (settings.max_conflict_rounds, "conflicts", "max_conflict_rounds"),
            _ => (settings.max_review_rounds, "reviews", "max_review_rounds"),
        };
        let has_some =
            self.handled_rounds.iter().filter(|round| round.kind == kind).count() < cap.into();
        if !has_some && cap > 0 {
            let ask = match settings.mention.as_str() {
                "" => String::new(),
                name => format!(", or ask by name with {}", code_span(&format!("@{name}"))),
            };
            needs_human.push(NeedsHuman {
                marker: Marker::of(&format!("{key}={cap}")),
                words: format!(
                    "Nightjar has reached its limit of {} for {what} here, and takes up no more. Raise `pull_requests.{key}`{ask}.",
                    counted(cap.into(), "round")
                ),
            });
        }
        has_some
    }
}

impl FeedbackRound {
    fn with_no_input(kind: RunKind, ids: Vec<String>) -> Self {
        Self { handled: Handled::new(kind, ids), comments: Vec::new(), checks: Vec::new() }
    }

    /// Whether a person speaks of the pull request's title in it, and not of one in the code.
    pub fn is_about_the_title(&self) -> bool {
        self.comments.iter().any(|it| {
            it.thread().is_none_or(|it| it.path.is_none()) && TITLE.is_match(&visible(&it.body))
        })
    }
}

static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ixm) \b re-?title | ^ title \b | \b (?:rename|call|title) \s+ (?:this|the) \s+ (?:pr|mr|pull|merge) \b
        | \b (?:the|this|its|a|another|better|new|pr|mr|request) (?:['’]s)? \s+ title \b",
    )
});

/// Gitea ends a check's name with the event that started it.
fn is_same_check(one: &str, other: &str) -> bool {
    let [one, other] = [one, other]
        .map(|name| name.trim_end_matches(" (push)").trim_end_matches(" (pull_request)"));
    one == other
}

/// Whether `markdown` addresses `name`. Code, quotations and what is hidden address nobody.
pub fn mentions(markdown: &str, name: &str) -> bool {
    let mut prose = String::new();
    let mut depth = 0;
    for event in Parser::new(&visible(markdown)) {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)) => depth += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock) => depth -= 1,
            Event::Text(text) if depth == 0 => prose += &text,
            _ => prose.push(' '),
        }
    }
    let mut words = prose.split(|c: char| !c.is_alphanumeric() && !"@-_./".contains(c));
    !name.is_empty()
        && words.any(|word| caseless(word.trim_end_matches('.')) == caseless(&format!("@{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_in_the_code_is_not_the_pull_requests() {
        for text in
            ["Please change the title", "Retitle it", "The PR's title is off", "rename this PR"]
        {
            assert!(TITLE.is_match(text), "{text}");
        }
        assert!(!TITLE.is_match("The page title in a.txt is wrong. Rename that function."));
    }

    #[test]
    fn a_mention_is_the_whole_name_in_a_persons_own_prose() {
        for text in ["@nightjar", "Hi, **@NightJar**: why?", "Thanks\r\n@nightjar.", "(@nightjar)"]
        {
            assert!(mentions(text, "nightjar"), "{text}");
        }
        for text in [
            "@nightjars",
            "@nightjar-bot",
            "a@nightjar",
            "@nightjar/team",
            "@nightjar.dev",
            "`@nightjar`",
            "> @nightjar",
            "```\n@nightjar\n```",
            "<!-- @nightjar -->",
        ] {
            assert!(!mentions(text, "nightjar"), "{text}");
        }
        assert!(!mentions("@ once", ""));
    }
}
