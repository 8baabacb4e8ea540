//! Login protection. An attempt counts as a failure before the password is checked, and a success
//! takes it back, so parallel guesses cannot outrun the count.

mod device;
mod lockout;

use ebbgate_model::{Account, Address, Invalid, LoginDecision, Per, Span, TenantId, Unsettled};
use serde::{Deserialize, Serialize};

use self::device::Device;
use crate::{
    Error, Limiter, Reservation, TenantPolicy,
    decide::{Demands, Fallback},
    names::{Part, Subjects},
    pseudonym::Pseudonym,
    rule::Demand,
    store::{Cell, Cells, EntryName},
};

const CONTEXT: &[u8] = b"login";
/// Time enough for a second factor.
const RESULT_WITHIN: Span = Span::minutes(15);

/// An attempt that was let through, signed and held by the caller until it reports the result.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attempt {
    reservation: Reservation,
    account: Pseudonym,
    device: Option<Device>,
}

impl Attempt {
    pub fn tenant(&self) -> TenantId {
        self.reservation.tenant
    }
}

impl Limiter {
    pub async fn login_attempt(
        &self,
        tenant: &TenantPolicy,
        account: &Account,
        ip: Address,
        device: Option<&str>,
    ) -> Result<LoginDecision, Error> {
        let now = self.clock.now();
        let account = tenant.pseudonyms.account(account);
        let subjects = Subjects {
            account: Some(account),
            ip: Some(tenant.pseudonyms.address(ip)),
            ..Subjects::default()
        };
        let device = device.and_then(|token| Device::recognise(tenant, account, token, now));

        let mut demands = Demands::new();
        for rule in tenant.login_rules(now) {
            let stem = rule.stem(tenant.id);
            let counter = match &device {
                // Known devices have budgets that no stranger can spend. They share the account's,
                // so that hoarding tokens buys no further guesses.
                Some(_) if rule.limit.per == [Per::Account] => {
                    stem.with(Part::Account(account)).known_devices()
                }
                Some(device) => stem.with(Part::Account(account)).with(device.part(tenant)),
                None => rule
                    .limit
                    .per_in_order()
                    .filter_map(|per| subjects.part(per))
                    .fold(stem, EntryName::with),
            };
            demands.push(Demand::unit(rule, counter));
        }
        let failures = &tenant.login_failures;
        if device.is_none() {
            demands.push(Demand::unit(failures, failures.stem(tenant.id)));
        }

        let mut verdict = self.decide(tenant, &subjects, demands, false, now).await?;
        verdict.raise_holds(self, tenant, lockout::lengthen).await;
        let refusal = verdict.refusal();
        self.journal.record(tenant, &subjects, &verdict, refusal.as_ref());

        let allowed = refusal.is_none();
        let threshold = tenant.challenge_above.div_ceil(Fallback::nodes(verdict.fallback));
        let under_attack = verdict
            .all()
            .any(|(demand, standing)| demand.rule.tag == failures.tag && standing.used > threshold);
        let attempt = allowed.then(|| {
            let reservation = self.reservation(tenant.id, None, &verdict, RESULT_WITHIN);
            self.reservations.seal(CONTEXT, &Attempt { reservation, account, device })
        });
        Ok(LoginDecision {
            allowed,
            attempt,
            challenge: allowed && under_attack,
            degraded: verdict.degraded(),
            refusal,
        })
    }

    pub fn open_attempt(&self, sealed: &str) -> Result<Attempt, Invalid> {
        let attempt = self.reservations.open(CONTEXT, sealed);
        attempt.ok_or_else(|| Invalid::new("attempt", "was not issued by this installation"))
    }

    /// Only the first result of an attempt changes a counter. A success returns a device token.
    pub async fn login_result(
        &self,
        tenant: &TenantPolicy,
        attempt: Attempt,
        success: bool,
    ) -> Result<Option<String>, Error> {
        let now = self.clock.now();
        let Attempt { reservation, account, device } = attempt;
        let mut cells = Cells::new();
        for charge in reservation.charges.iter().filter(|_| success) {
            let mut rules = tenant.login_rules(now).chain([&tenant.login_failures]);
            let Some(rule) = rules.find(|rule| rule.tag == charge.limit) else { continue };
            cells.extend(reservation.correction(tenant, rule, charge, 0, now));
            // The owner has shown the password from here. A lockout of the whole account or address
            // stays, as it may be someone else's doing.
            let this_client_alone =
                [Per::Account, Per::Ip].iter().all(|per| rule.limit.per.contains(per));
            if this_client_alone || device.is_some() {
                cells.push(Cell::clear(charge.counter.hold()));
            }
        }
        if self.settle_once(tenant, &reservation, cells).await? == Some(Unsettled::Expired) {
            return Err(Invalid::new(
                "attempt",
                format_args!("is more than {RESULT_WITHIN} old, and stands as a failure"),
            )
            .into());
        }
        Ok(success.then(|| device.unwrap_or_else(Device::new).token(tenant, account, now)))
    }

    /// A device token for someone who has proved in another way that the account is theirs.
    /// What their known devices have failed so far is forgiven.
    pub async fn device_token(&self, tenant: &TenantPolicy, account: &Account) -> String {
        let (account, now) = (tenant.pseudonyms.account(account), self.clock.now());
        let shared = tenant.login_rules(now).filter(|rule| rule.limit.per == [Per::Account]);
        let shared =
            shared.map(|rule| rule.stem(tenant.id).with(Part::Account(account)).known_devices());
        let cells = shared.flat_map(EntryName::clearing).collect();
        // Without the store those counters do not apply, and the token is still good.
        let _ = self.follow_up(tenant, false, cells).await;
        Device::new().token(tenant, account, now)
    }
}
