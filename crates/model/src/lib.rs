//! Ebbgate's vocabulary: wire types, their validation and the `RateLimit` headers.
//!
//! The server and the browser share this crate, so it does no I/O and reads no clock.

mod account;
mod actor;
mod audit;
mod bearer;
mod budget;
mod check;
mod config;
mod control;
mod decision;
mod denial;
mod export;
mod headers;
mod id;
mod import;
mod json;
mod key;
mod limit;
mod live;
mod login;
mod name;
mod outbound;
mod page;
mod path;
mod plan;
mod privacy;
mod problem;
mod proxy;

mod route;
mod subject;
mod tenant;
mod text_type;
mod time;
mod token;
mod usage;
mod webhook;
pub mod words;

pub use self::{
    account::{Email, IssuedLink, Member, MemberChange, MemberExport, NewMember, OpenSession},
    actor::{Actor, ActorId, Right, Role},
    audit::{AuditEntry, AuditFilter},
    bearer::{api_key, credential},
    budget::Budget,
    check::{Check, Costs, MAX_BATCH, MAX_RESERVE, SettleRequest, Settlement, Unsettled},
    config::{Applying, Config, Difference},
    control::{
        Block, BlockRequest, DenialBlock, DenialSubject, Explanation, Reset, ResetRequest,
        SubjectRequest, Trial, TrialRequest,
    },
    decision::{Decision, LimitState, Refusal, Violation},
    denial::{Denial, DenialFilter, DenialId},
    export::{ExportFormat, ReportFormat, UsageBy},
    headers::HeaderOptions,
    id::{AccountId, KeyId, SessionId, TenantId, TokenId, WebhookId},
    import::{Import, ImportedRow, RowError},
    json::from_json,
    key::{
        Activity, FindRequest, Found, IssuedKey, Key, KeyChange, KeyStatus, Me, NewKey, Rotation,
        Scope, future_expiry,
    },
    limit::{
        Algorithm, Limit, MAX_AMOUNT, MAX_LIMITS, MAX_WINDOW, OnStoreFailure, Per, Period, Purpose,
        Window, validate_limits, validate_shared_limits,
    },
    live::{
        Busy, DenialList, Health, LimitUse, Lockout, LoginActivity, NamedDenial, Overview,
        Pressure, Source, TenantActivity,
    },
    login::{
        Challenge, DeviceReply, DeviceRequest, LoginAttempt, LoginDecision, LoginResult,
        default_login_limits,
    },
    name::{Label, Name},
    outbound::{OutboundBudget, OutboundState, Pause, UpstreamRefusal},
    page::{Page, PageRequest},
    path::{Method, RequestPath, Segments},
    plan::{Plan, PlanSettings},
    privacy::*,
    problem::{ErrorCode, Invalid, Problem},
    proxy::TrustedProxies,
    route::{Pattern, Route, RouteMatch, best_route},
    subject::{Account, Address, UserId},
    tenant::{Exemptions, Network, Tenant, TenantOrder, TenantQuery, TenantSettings},
    text_type::Malformed,
    time::{Day, Span, Timestamp},
    token::{IssuedToken, NewToken, Token, TokenChange},
    usage::{LoginPoint, Range, Totals, UsagePoint},
    webhook::{Delivery, Event, IssuedWebhook, NewWebhook, Webhook},
};
