//! Login protection for tenants' applications.

use ebbgate_model::{
    Actor, DeviceReply, DeviceRequest, Invalid, LoginAttempt, LoginDecision, LoginResult, Name,
    Right,
};

use crate::{Result, Service, change::require, directory::Resolved};

impl Service {
    pub async fn login_attempt(
        &self,
        actor: &Actor,
        attempt: &LoginAttempt,
    ) -> Result<LoginDecision> {
        let LoginAttempt { tenant, account, ip, device } = attempt;
        let decide = || async {
            let found = self.login_tenant(actor, tenant).await?;
            let decision = self
                .limiter
                .login_attempt(&found.tenant.policy, account, *ip, device.as_deref())
                .await?;
            self.usage.count(found.id(), None, decision.refusal.as_ref(), self.now());
            self.usage.count_login(found.id(), decision.allowed, self.now());
            if decision.degraded {
                self.usage.count_degraded(decision.allowed, self.now());
            }
            Ok(decision)
        };
        let decided = self.following_moves(decide).await;
        self.logins.count(decided.as_ref().map(|decision| (decision.allowed, decision.degraded)));
        decided
    }

    pub async fn login_result(&self, actor: &Actor, result: &LoginResult) -> Result<DeviceReply> {
        require(actor, Right::Decide)?;
        let report = || async {
            let attempt = self.limiter.open_attempt(&result.attempt)?;
            let found = self.directory.find(|known| known.by_id(attempt.tenant())).await;
            let found = found
                .ok_or_else(|| Invalid::new("attempt", "is for a tenant that has been deleted"))?;
            self.ensure_within_residency(&found)?;
            let device =
                self.limiter.login_result(&found.tenant.policy, attempt, result.success).await?;
            if result.success {
                self.usage.count_login_success(found.id(), self.now());
            }
            Ok(DeviceReply { device })
        };
        self.following_moves(report).await
    }

    /// For an owner who has proved themselves without a login, as by a password reset.
    pub async fn login_device(
        &self,
        actor: &Actor,
        request: &DeviceRequest,
    ) -> Result<DeviceReply> {
        let found = self.login_tenant(actor, &request.tenant).await?;
        Ok(DeviceReply {
            device: Some(self.limiter.device_token(&found.tenant.policy, &request.account).await),
        })
    }

    async fn login_tenant(&self, actor: &Actor, slug: &Name) -> Result<Resolved> {
        require(actor, Right::Decide)?;
        match self.directory.find(|known| known.by_slug(slug)).await {
            Some(found) => self.ensure_open(&found).map(|()| found),
            None => Err(Invalid::new("tenant", "does not exist").into()),
        }
    }
}
