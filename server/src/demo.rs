//! Example tenants and a trickle of made-up requests, which are decided like any others.

use std::{collections::BTreeMap, net::IpAddr, time::Duration};

use anyhow::{Context, Result};
use ebbgate_model::{
    Actor, Address, Check, Costs, KeyStatus, Label, LoginAttempt, LoginResult, Name, NewKey,
    PageRequest, PlanSettings, TenantSettings,
};
use ebbgate_service::{Error, Expect, Service};
use rand::seq::IndexedRandom;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

const TICK: Duration = Duration::from_millis(200);
const ACTOR: &Actor = &Actor::OPERATOR;

#[derive(Deserialize)]
struct Script {
    plans: BTreeMap<Name, PlanSettings>,
    tenants: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    slug: Name,
    settings: TenantSettings,
    keys: Vec<Label>,
    /// Methods and paths.
    requests: Vec<String>,
    /// The chance of a request at each tick.
    share: f64,
    /// The same for a login.
    #[serde(default)]
    logins: f64,
    #[serde(skip)]
    issued: Vec<String>,
}

pub struct Demo {
    service: Service,
    tenants: Vec<Example>,
}

impl Demo {
    /// What an earlier run made, and any edit to it, is kept.
    pub async fn set_up(service: Service) -> Result<Self> {
        let Script { plans, mut tenants } = serde_json::from_str(include_str!("demo.json"))?;
        for (name, settings) in plans {
            unless_it_conflicts(service.put_plan(ACTOR, &name, settings, Expect::Absent).await)?;
        }
        for example in &mut tenants {
            let slug = &example.slug;
            unless_it_conflicts(
                service.put_tenant(ACTOR, slug, example.settings.clone(), Expect::Absent).await,
            )?;
            // Only their hashes are left of an earlier run's keys, so they are replaced.
            for key in service.keys(ACTOR, slug, &PageRequest::default()).await?.items {
                if key.status == KeyStatus::Active && example.keys.contains(&key.name) {
                    service.revoke_key(ACTOR, slug, key.id).await?;
                }
            }
            for name in &example.keys {
                let new = NewKey::named(name.clone());
                let issued = unless_it_conflicts(service.create_key(ACTOR, slug, new).await)?;
                example.issued.extend(issued.map(|issued| issued.key));
            }
        }
        Ok(Self { service, tenants })
    }

    pub async fn trickle(self, stopping: CancellationToken) {
        while stopping.run_until_cancelled(tokio::time::sleep(TICK)).await.is_some() {
            for example in &self.tenants {
                let outcome = match rand::random::<f64>() {
                    luck if luck < example.share => self.send(example).await,
                    luck if luck < example.share + example.logins => self.log_in(example).await,
                    _ => continue,
                };
                // Someone trying the dashboard may have revoked the key or deleted the tenant.
                if let Err(error) = outcome {
                    tracing::debug!(%error, "a demo check was not decided");
                }
            }
        }
    }

    async fn send(&self, example: &Example) -> Result<()> {
        let request = example.requests.choose(&mut rand::rng());
        let (method, path) =
            request.and_then(|request| request.split_once(' ')).context("no request to make")?;
        let (client, ip) = client();
        let key = example.issued.choose(&mut rand::rng()).map(|key| key.as_str().into());
        let check = Check {
            key,
            tenant: Some(example.slug.clone()),
            ip: Some(ip),
            user: Some(client.to_string().parse()?),
            method: Some(method.parse()?),
            path: Some(path.parse()?),
            cost: Costs([(Name::fixed("tokens"), rand::random_range(200..1400))].into()),
            ..Check::default()
        };
        self.service.check(ACTOR, &check).await?;
        Ok(())
    }

    /// The busiest client does not know the password.
    async fn log_in(&self, example: &Example) -> Result<()> {
        let ((client, ip), tenant) = (client(), example.slug.clone());
        let account = format!("user-{client}@example.com").parse()?;
        let attempt = LoginAttempt { tenant, account, ip, device: None };
        if let Some(attempt) = self.service.login_attempt(ACTOR, &attempt).await?.attempt {
            self.service.login_result(ACTOR, &LoginResult { attempt, success: client > 0 }).await?;
        }
        Ok(())
    }
}

/// A few clients make most of the requests. The addresses are reserved for documentation.
fn client() -> (u8, Address) {
    let client = (rand::random::<f64>().powi(4) * 30.0) as u8;
    (client, IpAddr::from([203, 0, 113, client]).into())
}

fn unless_it_conflicts<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Conflict(_)) => Ok(None),
        other => other.map(Some),
    }
}
