//! An installation's settings as one document. It holds no key, token, account or webhook.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Adequacy, Declaration, Lives, Name, PlanSettings, Record, TenantSettings};

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The store for new tenants.
    pub default_store: Option<Name>,
    pub retention: Option<Lives>,
    pub record: Option<Record>,
    pub adequacy: Option<Adequacy>,
    pub database: Option<Declaration>,
    pub stores: Option<BTreeMap<Name, Declaration>>,
    pub nodes: Option<BTreeMap<Name, Declaration>>,
    pub plans: Option<BTreeMap<Name, PlanSettings>>,
    pub tenants: Option<BTreeMap<Name, TenantSettings>>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Applying {
    /// Say what would change, and change nothing.
    #[param(required = false)]
    pub dry_run: bool,
    /// Delete the plans that a given `plans` lacks, and the tenants that a given `tenants` lacks.
    #[param(required = false)]
    pub prune: bool,
}

/// The parts that differ.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    pub before: Config,
    pub after: Config,
}

impl Difference {
    pub fn between(mut before: Config, mut after: Config) -> Self {
        fn whole<T: PartialEq>(before: &mut Option<T>, after: &mut Option<T>) {
            if before == after {
                (*before, *after) = (None, None);
            }
        }
        fn by_name<T: PartialEq>(
            before: &mut Option<BTreeMap<Name, T>>,
            after: &mut Option<BTreeMap<Name, T>>,
        ) {
            if let (Some(before), Some(after)) = (&mut *before, &mut *after) {
                before.retain(|name, was| {
                    after.get(name) != Some(was) || after.remove(name).is_none()
                });
            }
            before.take_if(|all| all.is_empty());
            after.take_if(|all| all.is_empty());
        }
        whole(&mut before.default_store, &mut after.default_store);
        whole(&mut before.retention, &mut after.retention);
        whole(&mut before.record, &mut after.record);
        whole(&mut before.adequacy, &mut after.adequacy);
        whole(&mut before.database, &mut after.database);
        by_name(&mut before.stores, &mut after.stores);
        by_name(&mut before.nodes, &mut after.nodes);
        by_name(&mut before.plans, &mut after.plans);
        by_name(&mut before.tenants, &mut after.tenants);
        Self { before, after }
    }

    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }
}
