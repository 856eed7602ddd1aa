//! Trying a repository's open results together: which of them clash, and in which order the rest merge.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{branch::BranchName, ids::TicketKey};

/// How one result has fared. It is stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Together {
    /// Its place, from 1, in an order in which the results merge cleanly. `None` if it has none.
    pub place: Option<u32>,
    pub clashes: Vec<Clash>,
    /// Why it has no place, or why the checks say nothing about the order.
    pub remark: Option<String>,
}

/// Another result, which cannot be merged as well as this one. It is stored, also in the outbox.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Clash {
    pub key: TicketKey,
    pub branch: BranchName,
    /// Of its pull request.
    pub url: Option<String>,
    #[serde(flatten)]
    pub trouble: Trouble,
}

/// What goes wrong when some results are merged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Trouble {
    /// A phrase in Markdown, such as "`a.txt` has a conflict".
    pub cause: String,
    /// The end of what a failed command has printed.
    pub output: Option<String>,
}

/// Tries some of the results, which are known by their numbers, on top of the base.
pub trait Probe {
    type Error;

    fn trouble_with(
        &mut self,
        results: &[usize],
    ) -> impl Future<Output = Result<Option<Trouble>, Self::Error>> + Send;
}

/// Why a result was taken out of the order.
#[derive(Debug, PartialEq, Eq)]
pub enum Objection {
    /// It has this trouble with the base alone.
    Alone(Trouble),
    With(usize, Trouble),
    /// With several of those before it, and with no one of them alone.
    WithSeveral(Trouble),
    /// The one that it is stacked on was taken out.
    Above,
}

/// The results that are left, and those that were taken out.
#[derive(Debug, Default)]
pub struct Order {
    pub kept: Vec<usize>,
    pub taken_out: Vec<(usize, Objection)>,
    /// For each result, the one that it is stacked on.
    below: Vec<Option<usize>>,
}

impl Order {
    /// The lowest `risk` first, except that a stack stays together, from the bottom up.
    pub fn by_risk<Risk: Ord>(below: Vec<Option<usize>>, risk: impl Fn(usize) -> Risk) -> Self {
        let mut riskiest_first = Vec::from_iter(0..below.len());
        riskiest_first.sort_by_cached_key(|result| risk(*result));
        riskiest_first.reverse();
        let on_top_of =
            |under| Vec::from_iter(riskiest_first.iter().copied().filter(|it| below[*it] == under));
        let (mut kept, mut waiting) = (Vec::new(), on_top_of(None));
        while let Some(next) = waiting.pop() {
            kept.push(next);
            waiting.extend(on_top_of(Some(next)));
        }
        Self { kept, taken_out: Vec::new(), below }
    }

    /// Takes results out until `probe` finds no trouble with the rest, which costs one try if it
    /// finds none at once. Of two that clash, the earlier stays. Returns the trouble that the base
    /// has by itself, if that has ended the search.
    pub async fn sift<P: Probe>(&mut self, probe: &mut P) -> Result<Option<Trouble>, P::Error> {
        // So many at the start are known to agree.
        let mut sound = 0;
        while sound < self.kept.len()
            && let Some(trouble) = probe.trouble_with(&self.kept).await?
        {
            let (count, trouble) =
                fewest_with_trouble(probe, &self.kept, None, sound + 1, trouble).await?;
            let (before, culprit) = (&self.kept[..count - 1], self.kept[count - 1]);
            let objection =
                match fewest_with_trouble(probe, before, Some(culprit), 0, trouble).await? {
                    (0, trouble) => match probe.trouble_with(&[]).await? {
                        Some(of_base) => return Ok(Some(of_base)),
                        None => Objection::Alone(trouble),
                    },
                    (1, trouble) => Objection::With(before[0], trouble),
                    (needed, trouble) => {
                        match probe.trouble_with(&[before[needed - 1], culprit]).await? {
                            Some(of_pair) => Objection::With(before[needed - 1], of_pair),
                            None => Objection::WithSeveral(trouble),
                        }
                    }
                };
            sound = before.len();
            self.take_out(culprit, objection);
        }
        Ok(None)
    }

    fn take_out(&mut self, result: usize, objection: Objection) {
        self.kept.retain(|it| *it != result);
        self.taken_out.push((result, objection));
        while let Some(&above) = self.kept.iter().find(|it| self.below[**it] == Some(result)) {
            self.take_out(above, Objection::Above);
        }
    }
}

/// By halving: how few of `results`, from their start and with `extra` added, have trouble, and what
/// that is. All of them have `trouble`, and fewer than `least` have none.
async fn fewest_with_trouble<P: Probe>(
    probe: &mut P,
    results: &[usize],
    extra: Option<usize>,
    mut least: usize,
    mut trouble: Trouble,
) -> Result<(usize, Trouble), P::Error> {
    let mut most = results.len();
    while least < most {
        let middle = least.midpoint(most);
        match probe.trouble_with(&[&results[..middle], extra.as_slice()].concat()).await? {
            Some(found) => (most, trouble) = (middle, found),
            None => least = middle + 1,
        }
    }
    Ok((most, trouble))
}

#[cfg(test)]
mod tests {
    use std::{
        convert::Infallible,
        pin::pin,
        task::{Context, Poll, Waker},
    };

    use super::*;

    /// Any results that have all of one of `bad` among them have trouble.
    struct Sets<'a> {
        bad: &'a [&'a [usize]],
        tries: usize,
    }

    impl Probe for Sets<'_> {
        type Error = Infallible;

        async fn trouble_with(&mut self, results: &[usize]) -> Result<Option<Trouble>, Infallible> {
            self.tries += 1;
            let has_trouble = self.bad.iter().any(|set| set.iter().all(|it| results.contains(it)));
            Ok(has_trouble.then(trouble))
        }
    }

    fn trouble() -> Trouble {
        Trouble { cause: String::new(), output: None }
    }

    /// With how many tries it took, and whether the base was blamed.
    fn sifted(below: Vec<Option<usize>>, bad: &[&[usize]]) -> (Order, usize, bool) {
        let mut order = Order::by_risk(below, |result| result);
        let mut probe = Sets { bad, tries: 0 };
        let polled = pin!(order.sift(&mut probe)).poll(&mut Context::from_waker(Waker::noop()));
        let Poll::Ready(Ok(of_base)) = polled else { panic!("it waits for nothing") };
        (order, probe.tries, of_base.is_some())
    }

    #[test]
    fn results_that_agree_cost_one_try() {
        let (order, tries, _) = sifted(vec![None; 8], &[]);
        assert_eq!((order.kept.len(), tries), (8, 1));
    }

    #[test]
    fn every_pair_among_eight_is_found_by_halving_and_no_other_is_named() {
        for later in 0..8 {
            for earlier in 0..later {
                let (order, tries, _) = sifted(vec![None; 8], &[&[earlier, later]]);
                assert_eq!(order.taken_out, [(later, Objection::With(earlier, trouble()))]);
                assert!(order.kept.len() == 7 && tries <= 9, "{tries} tries");
            }
        }
    }

    #[test]
    fn trouble_that_is_no_pairs_names_no_pair() {
        let (order, ..) = sifted(vec![None; 6], &[&[3], &[0, 2, 4], &[1, 5]]);
        assert_eq!(order.kept, [0, 1, 2]);
        let expected = [
            (3, Objection::Alone(trouble())),
            (4, Objection::WithSeveral(trouble())),
            (5, Objection::With(1, trouble())),
        ];
        assert_eq!(order.taken_out, expected);

        let (order, _, is_base_red) = sifted(vec![None; 6], &[&[]]);
        assert!(is_base_red && order.taken_out.is_empty());
    }

    #[test]
    fn a_stack_keeps_its_order_and_goes_with_its_foot() {
        let below = vec![Some(3), None, Some(0), None];
        assert_eq!(sifted(below.clone(), &[]).0.kept, [1, 3, 0, 2]);
        let (order, ..) = sifted(below, &[&[1, 3]]);
        assert_eq!(order.kept, [1]);
        assert_eq!(order.taken_out[1..], [(0, Objection::Above), (2, Objection::Above)]);
    }
}
