//! Resets counters, and blocks subjects.

use ebbgate_model::{Check, Invalid, Name, Per, ResetRequest, Span, Subject, Timestamp};

use crate::{
    Error, Limiter, Policy, Refused, TenantPolicy,
    check::Request,
    names::{Part, Subjects},
    rule::Rule,
    store::{Cell, Cells, EntryName, StoreError},
};

/// A person as typed, or as a denial names them.
#[derive(Clone, Copy)]
pub enum Whom<'a> {
    Typed(&'a Subject),
    Refused(&'a Refused, Per),
}

impl Whom<'_> {
    pub fn kind(self) -> Per {
        match self {
            Self::Typed(subject) => subject.kind(),
            Self::Refused(_, per) => per,
        }
    }

    fn part(self, tenant: &TenantPolicy) -> Result<Part, Invalid> {
        match self {
            Self::Typed(subject) => Ok(tenant.pseudonyms.subject(subject)),
            Self::Refused(refused, per) => {
                let part = refused.subjects.part(per).filter(|_| per != Per::Key);
                part.ok_or_else(|| {
                    Invalid::new("subject", "is not among the people whom this denial names")
                })
            }
        }
    }
}

impl Limiter {
    /// Clears each counter that the request identifies, with its penalty or lockout.
    /// Returns the names of their limits.
    pub async fn reset(
        &self,
        policy: Policy<'_>,
        request: ResetRequest,
    ) -> Result<Vec<Name>, Error> {
        let (limits, cells) = self.counters_to_reset(policy, request)?;
        self.clear(policy.tenant, cells).await?;
        Ok(limits)
    }

    /// Also where this node has counted alone.
    pub(crate) async fn clear(
        &self,
        tenant: &TenantPolicy,
        cells: Cells,
    ) -> Result<(), StoreError> {
        self.fallback.apply(&cells)?;
        self.apply(tenant, cells).await?;
        Ok(())
    }

    fn counters_to_reset(
        &self,
        policy: Policy,
        request: ResetRequest,
    ) -> Result<(Vec<Name>, Cells), Invalid> {
        let ResetRequest { limit: named, key: _, ip, user, account, method, path } = request;
        let (tenant, now) = (policy.tenant, self.clock.now());
        let subjects = Subjects {
            key: policy.key.map(|key| key.budget),
            account: account.map(|account| tenant.pseudonyms.account(&account)),
            ip: ip.map(|address| tenant.pseudonyms.address(address)),
            user: user.map(|user| tenant.pseudonyms.user(&user)),
        };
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
        whom: Whom<'_>,
        span: Span,
    ) -> Result<Timestamp, Error> {
        let part = whom.part(tenant)?;
        if span < Span::seconds(1) {
            return Err(Invalid::new("for", "must be at least 1s").into());
        }
        tenant
            .retention
            .permit(part.classes(), span)
            .map_err(|reason| Invalid::new("for", reason))?;

        let cell = Cell::hold_for(EntryName::block(tenant.id, part), span);
        Ok(self.apply(tenant, vec![cell]).await?.readings[0].ready_at)
    }

    pub async fn unblock(&self, tenant: &TenantPolicy, whom: Whom<'_>) -> Result<(), Error> {
        let name = EntryName::block(tenant.id, whom.part(tenant)?);
        self.apply(tenant, vec![Cell::clear(name)]).await?;
        Ok(())
    }
}
