//! This device has no first stage for CPR.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;

use super::device::Hardware;
use crate::error::{Error, Result};
use crate::method::cpr::{Cells, CprDevice, Weighing, Weighted, WellTerms};
use crate::method::multigrid::Hierarchy;

impl CprDevice for Hardware {
    type Stage = Infallible;

    fn stage(&mut self, _: &Arc<Cells>) -> Result<Infallible> {
        let message = "this back end does not run cpr or amg; use --backend cpu";
        Err(Error::Unsupported(message.into()))
    }

    fn weigh(&mut self, stage: &mut Infallible, _: Weighing<Self>) -> Result<()> {
        match *stage {}
    }

    fn weighted<'a>(&mut self, stage: &'a Infallible) -> Result<Cow<'a, Weighted>> {
        match *stage {}
    }

    fn adopt(&mut self, stage: &mut Infallible, _: &Arc<Hierarchy>) -> Result<()> {
        match *stage {}
    }

    fn coarsen(&mut self, stage: &mut Infallible, _: WellTerms) -> Result<()> {
        match *stage {}
    }

    fn first_stage(
        &mut self,
        stage: &mut Infallible,
        _: &Self::Vector,
        _: &mut Self::Vector,
        _: Option<&mut Self::Vector>,
    ) -> Result<()> {
        match *stage {}
    }
}
