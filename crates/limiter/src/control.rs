//! Resets counters, and blocks subjects.

use ebbgate_model::{
    Check, Invalid, Name, Per, ResetRequest, Retention, Span, SubjectRequest, Timestamp,
};

use crate::{
    Error, Limiter, Policy, TenantPolicy,
    check::Request,
    names::{Part, Subjects},
    rule::Rule,
    store::{Cell, Cells, EntryName, Hold, Mode, Step},
};

impl Limiter {
    /// Clears each counter that the request identifies, with its penalty or lockout.
    /// Returns the names of their limits.
    pub async fn reset(
        &self,
        policy: Policy<'_>,
        request: ResetRequest,
    ) -> Result<Vec<Name>, Error> {
        let (limits, cells) = self.counters_to_reset(policy, request)?;
        self.store_of(policy.tenant)?.apply(cells).await?;
        Ok(limits)
    }

    fn counters_to_reset(
        &self,
        policy: Policy,
        request: ResetRequest,
    ) -> Result<(Vec<Name>, Cells), Invalid> {
        let ResetRequest { limit: named, key, ip, user, account, method, path } = request;
        let (tenant, now) = (policy.tenant, self.clock.now());
        let subjects = Subjects { key, ..subjects(tenant, &SubjectRequest { ip, user, account }) };
        let check = Check { method, path, ..Check::default() };
        let request = Request::new(tenant, &check, subjects);

        let wanted = |rule: &&Rule| {
            named.as_ref().map_or(!rule.limit.per.is_empty(), |name| rule.limit.name == *name)
        };
        let (mut limits, mut cells, mut complaint) = (Vec::new(), Cells::new(), None);
        for rule in policy.rules(now).chain(tenant.login_rules(now)).filter(wanted) {
            // Whoever names one address must not get the whole tenant's quota reset.
            let uncounted =
                |per: &&Per| subjects.part(**per).is_some() && !rule.limit.per.contains(per);
            if let Some(per) = Per::ALL.iter().find(uncounted).filter(|_| named.is_some()) {
                complaint = Some(Invalid::new(
                    per.as_str(),
                    format_args!("is not counted by the limit `{}`", rule.limit.name),
                ));
                continue;
            }
            let route = if rule.limit.per.contains(&Per::Route) {
                request.route_in(rule)
            } else {
                Ok(None)
            };
            match route.and_then(|route| request.counter(rule, route)) {
                Ok(counter) => {
                    let twin =
                        (rule.limit.per == [Per::Account]).then(|| counter.clone().known_devices());
                    cells.extend(twin.into_iter().chain([counter]).flat_map(EntryName::clearing));
                    limits.push(rule.limit.name.clone());
                }
                Err(missing) => complaint = Some(missing.required_by(&rule.limit.name)),
            }
        }
        match named {
            _ if !limits.is_empty() => Ok((limits, cells)),
            Some(_) => Err(complaint
                .unwrap_or_else(|| Invalid::new("limit", "is not one of this tenant's limits"))),
            None => Err(Invalid::new(
                "limit",
                "is required, because the other fields identify no counter",
            )),
        }
    }

    /// Returns its end, which an earlier block may put later. Checks look for it only while the
    /// tenant's `blocks_until` covers it.
    pub async fn block(
        &self,
        tenant: &TenantPolicy,
        subject: &SubjectRequest,
        span: Span,
    ) -> Result<Timestamp, Error> {
        let part = only_subject(tenant, subject)?;
        if span < Span::seconds(1) {
            return Err(Invalid::new("for", "must be at least 1s").into());
        }
        Retention::STANDARD
            .permit(part.class(), span)
            .map_err(|reason| Invalid::new("for", reason))?;

        let name = EntryName::block(tenant.id, part);
        let hold = Hold::Raise { hold_for: span, keep_for: span, strikes: 0, mark_in: Span::ZERO };
        let cell = Cell { name, mode: Mode::Enforce, step: Step::Hold(hold) };
        Ok(self.store_of(tenant)?.apply(vec![cell]).await?.readings[0].ready_at)
    }

    pub async fn unblock(
        &self,
        tenant: &TenantPolicy,
        subject: &SubjectRequest,
    ) -> Result<(), Error> {
        let name = EntryName::block(tenant.id, only_subject(tenant, subject)?);
        self.store_of(tenant)?.apply(vec![Cell::clear(name)]).await?;
        Ok(())
    }
}

fn subjects(tenant: &TenantPolicy, request: &SubjectRequest) -> Subjects {
    Subjects {
        key: None,
        account: request.account.as_ref().map(|account| tenant.pseudonyms.account(account)),
        ip: request.ip.map(|address| tenant.pseudonyms.address(address)),
        user: request.user.as_ref().map(|user| tenant.pseudonyms.user(user)),
    }
}

fn only_subject(tenant: &TenantPolicy, request: &SubjectRequest) -> Result<Part, Invalid> {
    match *subjects(tenant, request).people().collect::<Vec<_>>() {
        [subject] => Ok(subject),
        _ => Err(Invalid::new("body", "must have exactly one of `ip`, `user` and `account`")),
    }
}
