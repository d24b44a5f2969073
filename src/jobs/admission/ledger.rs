//! Who holds how much memory, and who is given more. Three bounds hold at all times:
//!
//! - large work, all together, holds at most the budget;
//! - one tenant holds at most the budget and the size of one small piece of work;
//! - everything holds at most the budget and two such sizes.
//!
//! So small work never waits for large work, nor for all that one other tenant can take.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::task;

pub(super) struct Ledger {
    budget: u64,
    small: u64,
    /// By number, and numbers rise with time.
    holdings: HashMap<u64, Holding>,
    opened: u64,
    waiting: Vec<Waiter>,
    /// The memory of the next job in the queue, if it lacks nothing else.
    pub next_job: Option<u64>,
}

struct Holding {
    tenant: Arc<str>,
    holder: Holder,
    bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    /// It never asks for more.
    Job,
    /// While a task waits, it gives back none of its holdings.
    Task(Option<task::Id>),
}

struct Waiter {
    holding: u64,
    more: u64,
    /// Dropped to refuse.
    granted: oneshot::Sender<()>,
}

#[derive(Default)]
struct Totals {
    all: u64,
    large: u64,
    jobs: u64,
    by_tenant: HashMap<Arc<str>, u64>,
}

impl Ledger {
    pub fn new(budget: u64, small: u64) -> Self {
        Self { budget, small, holdings: HashMap::new(), opened: 0, waiting: Vec::new(), next_job: None }
    }

    /// Starts a holding of no bytes, and gives its number.
    pub fn open(&mut self, tenant: Arc<str>, holder: Holder) -> u64 {
        self.opened += 1;
        self.holdings.insert(self.opened, Holding { tenant, holder, bytes: 0 });
        self.opened
    }

    pub fn close(&mut self, holding: u64) {
        self.holdings.remove(&holding);
        self.waiting.retain(|waiter| waiter.holding != holding);
    }

    pub fn bytes(&self, holding: u64) -> u64 {
        self.holdings[&holding].bytes
    }

    pub fn shrink(&mut self, holding: u64, less: u64) {
        self.holdings.entry(holding).and_modify(|holding| holding.bytes = holding.bytes.saturating_sub(less));
    }

    pub fn held(&self) -> u64 {
        self.holdings.values().map(|holding| holding.bytes).sum()
    }

    /// What is left of the last bound.
    pub fn unheld(&self) -> u64 {
        self.budget.saturating_add(2 * self.small).saturating_sub(self.held())
    }

    /// Joins those that [`Self::settle`] answers.
    pub fn ask(&mut self, holding: u64, more: u64) -> oneshot::Receiver<()> {
        let (granted, answer) = oneshot::channel();
        self.waiting.push(Waiter { holding, more, granted });
        answer
    }

    /// Gives memory to the waiters that fit beside `pinned` bytes of the cache, the tenant that holds least first.
    pub fn settle(&mut self, pinned: u64) {
        self.waiting.retain(|waiter| !waiter.granted.is_closed());
        if self.waiting.is_empty() {
            return;
        }
        let mut totals = self.totals(pinned, |_| true);
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.sort_by_cached_key(|waiter| (totals.of(&self.holdings[&waiter.holding].tenant), waiter.holding));
        // A job that lacks only what requests hold will soon have it, unless new ones keep taking it.
        let job_is_next = self.next_job.is_some_and(|bytes| totals.jobs + bytes <= self.budget);
        let mut large_waits = false;
        for waiter in waiting {
            let holding = &self.holdings[&waiter.holding];
            let is_large = holding.bytes + waiter.more > self.small;
            let overtakes = large_waits || (job_is_next && holding.holder != Holder::Job);
            if self.fits(&totals, &waiter) && !(overtakes && is_large && holding.bytes <= self.small) {
                let holding = self.holdings.get_mut(&waiter.holding).expect("a closed holding has no waiter");
                totals.add(holding, waiter.more, holding.bytes, self.small);
                holding.bytes += waiter.more;
                waiter.granted.send(()).ok();
            } else {
                large_waits |= is_large && holding.holder != Holder::Job;
                self.waiting.push(waiter);
            }
        }
        self.break_deadlock();
    }

    /// Waiters may hold what each other needs. The last in turn are refused until the first can hope to fit.
    fn break_deadlock(&mut self) {
        while let Some(first) = self.waiting.first() {
            let holder = |waiter: &Waiter| self.holdings[&waiter.holding].holder;
            let stuck: HashSet<_> = self.waiting.iter().map(holder).filter(|&holder| holder != Holder::Job).collect();
            if self.fits(&self.totals(0, |holding| stuck.contains(&holding.holder)), first) {
                return;
            }
            let holders: HashSet<_> =
                self.holdings.values().filter(|one| one.bytes > 0).map(|one| one.holder).collect();
            let frees = |waiter: &Waiter| stuck.contains(&holder(waiter)) && holders.contains(&holder(waiter));
            let last = self.waiting.iter().rposition(frees).unwrap_or(0);
            self.waiting.remove(last);
        }
    }

    fn fits(&self, totals: &Totals, waiter: &Waiter) -> bool {
        let holding = &self.holdings[&waiter.holding];
        let over = |bytes: u64| bytes.saturating_sub(self.budget);
        let large = growth_of_large(holding.bytes, waiter.more, self.small);
        (large == 0 || over(totals.large + large) == 0)
            && over(totals.of(&holding.tenant) + waiter.more) <= self.small
            && over(totals.all + waiter.more) <= 2 * self.small
    }

    fn totals(&self, pinned: u64, counts: impl Fn(&Holding) -> bool) -> Totals {
        let mut totals = Totals { all: pinned, large: pinned, ..Totals::default() };
        for holding in self.holdings.values().filter(|holding| counts(holding)) {
            totals.add(holding, holding.bytes, 0, self.small);
        }
        totals
    }
}

impl Totals {
    fn of(&self, tenant: &str) -> u64 {
        self.by_tenant.get(tenant).copied().unwrap_or(0)
    }

    fn add(&mut self, holding: &Holding, more: u64, counted: u64, small: u64) {
        let large = growth_of_large(counted, more, small);
        self.all += more;
        self.large += large;
        self.jobs += if holding.holder == Holder::Job { large } else { 0 };
        *self.by_tenant.entry(holding.tenant.clone()).or_default() += more;
    }
}

/// A holding that outgrows `small` becomes large as a whole.
fn growth_of_large(bytes: u64, more: u64, small: u64) -> u64 {
    let if_large = |bytes| if bytes > small { bytes } else { 0 };
    if_large(bytes + more) - if_large(bytes)
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot::error::TryRecvError::{self, Closed, Empty};

    use super::*;

    struct Request(u64, oneshot::Receiver<()>);

    impl Request {
        /// Each is a task of its own.
        fn new(ledger: &mut Ledger, tenant: &str, bytes: u64) -> Self {
            let holding = ledger.open(tenant.into(), Holder::Task(Some(tokio::spawn(async {}).id())));
            let answer = ledger.ask(holding, bytes);
            ledger.settle(0);
            Self(holding, answer)
        }

        fn grow(&mut self, ledger: &mut Ledger, more: u64) {
            self.1 = ledger.ask(self.0, more);
            ledger.settle(0);
        }

        fn end(self, ledger: &mut Ledger) {
            ledger.close(self.0);
            ledger.settle(0);
        }

        fn answer(&mut self) -> Result<(), TryRecvError> {
            self.1.try_recv()
        }
    }

    #[tokio::test]
    async fn a_tenant_that_takes_all_it_can_leaves_room_for_anothers_small_work() {
        for size in [100, 50, 10, 1] {
            let ledger = &mut Ledger::new(100, 10);
            let _flood: Vec<_> = [size, 10, 1].repeat(150).into_iter().map(|n| Request::new(ledger, "a", n)).collect();
            assert_eq!(ledger.held(), 110);
            assert_eq!(Request::new(ledger, "b", 10).answer(), Ok(()));
            assert_eq!(Request::new(ledger, "c", 1).answer(), Err(Empty));
        }
    }

    #[tokio::test]
    async fn the_tenant_that_holds_least_goes_first_and_is_not_overtaken() {
        let ledger = &mut Ledger::new(100, 10);
        let [first, second, _third, mut fourth] = [30, 30, 30, 30].map(|bytes| Request::new(ledger, "a", bytes));
        let mut other = Request::new(ledger, "b", 70);
        first.end(ledger);
        assert_eq!((other.answer(), fourth.answer()), (Err(Empty), Err(Empty)));
        second.end(ledger);
        assert_eq!((other.answer(), fourth.answer()), (Ok(()), Err(Empty)));
    }

    #[tokio::test]
    async fn of_two_that_wait_for_each_other_the_younger_is_refused() {
        let ledger = &mut Ledger::new(100, 10);
        let [mut older, mut younger] = [50, 50].map(|bytes| Request::new(ledger, "a", bytes));
        older.grow(ledger, 20);
        assert_eq!(older.answer(), Err(Empty));
        younger.grow(ledger, 20);
        assert_eq!(younger.answer(), Err(Closed));
        younger.end(ledger);
        assert_eq!(older.answer(), Ok(()));
    }

    #[tokio::test]
    async fn large_requests_let_a_job_go_first_unless_it_waits_for_other_jobs() {
        let ledger = &mut Ledger::new(100, 10);
        ledger.next_job = Some(90);
        assert_eq!([20, 10].map(|bytes| Request::new(ledger, "a", bytes).answer()), [Err(Empty), Ok(())]);
        let running = ledger.open("a".into(), Holder::Job);
        let _granted = ledger.ask(running, 40);
        ledger.settle(0);
        assert_eq!(Request::new(ledger, "a", 20).answer(), Ok(()));
    }
}
