//! Ebbgate's vocabulary: wire types, their validation and the `RateLimit` headers.
//!
//! The server and the browser share this crate, so it does no I/O and reads no clock.

mod actor;
mod audit;
mod budget;
mod check;
mod control;
mod decision;
mod denial;
mod headers;
mod id;
mod json;
mod key;
mod limit;
mod live;
mod login;
mod name;
mod page;
mod path;
mod plan;
mod problem;
mod proxy;
mod retention;
mod route;
mod subject;
mod tenant;
mod text_type;
mod time;
mod token;
mod usage;
pub mod words;

pub use self::{
    actor::{Actor, ActorId, Right, Role},
    audit::AuditEntry,
    budget::Budget,
    check::{Check, Costs, MAX_BATCH, MAX_RESERVE, SettleRequest, Settlement, Unsettled},
    control::{Block, BlockRequest, Reset, ResetRequest, SubjectRequest},
    decision::{Decision, LimitState, Refusal, Violation},
    denial::Denial,
    headers::HeaderOptions,
    id::{AccountId, KeyId, TenantId, TokenId},
    json::from_json,
    key::{IssuedKey, Key, KeyChange, KeyStatus, NewKey},
    limit::{
        Algorithm, Limit, MAX_AMOUNT, MAX_LIMITS, MAX_WINDOW, OnStoreFailure, Per, Period, Purpose,
        Window, validate_limits,
    },
    live::{DenialList, Health, LimitUse, NamedDenial, Overview, Pressure, Source, TenantActivity},
    login::{
        Challenge, DeviceReply, DeviceRequest, LoginAttempt, LoginDecision, LoginResult,
        default_login_limits,
    },
    name::{Label, Name},
    page::{Page, PageRequest},
    path::{Method, RequestPath, Segments},
    plan::{Plan, PlanSettings},
    problem::{ErrorCode, Invalid, Problem},
    proxy::TrustedProxies,
    retention::{DataClass, Retention},
    route::{Pattern, Route, RouteMatch, best_route},
    subject::{Account, Address, UserId},
    tenant::{Exemptions, Network, Tenant, TenantSettings},
    text_type::Malformed,
    time::{Span, Timestamp},
    token::{IssuedToken, NewToken, Token},
    usage::{Totals, UsagePoint},
};
