//! A preconditioner's factors on the device.

use super::engine::{Engine, PENDING, Vector};
use super::order::RowOrder;
use super::packed::Values;
use super::triangles::Triangles;
use crate::device::backend::Triangle;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;

pub struct GpuFactors {
    /// With the vector between the two sweeps, which is pending at all other times. The identity
    /// has neither.
    pub triangles: Option<(Triangles<2>, Vector)>,
    /// Made when they first take values that no matrix shares.
    pub values: Option<Values>,
    blocks: usize,
}

impl GpuFactors {
    pub fn new(
        engine: &Engine,
        pattern: &Pattern,
        order: &RowOrder,
        kind: FactorKind,
    ) -> Result<Self> {
        let triangles = match kind {
            FactorKind::Identity => None,
            FactorKind::Ilu0 | FactorKind::Dilu => {
                let (sides, mut between) = ([Triangle::Lower, Triangle::Upper], engine.vector()?);
                engine.fill(&mut between, PENDING)?;
                Some((
                    Triangles::new(engine, pattern, order, sides, kind)?,
                    between,
                ))
            }
        };
        Ok(Self {
            triangles,
            values: None,
            blocks: pattern.blocks(),
        })
    }

    pub fn is_identity(&self) -> bool {
        self.triangles.is_none()
    }

    /// Sends values of their own.
    pub fn upload(&mut self, engine: &mut Engine, values: &[f64]) -> Result<()> {
        let own = match &mut self.values {
            Some(own) => own,
            none => none.insert(Values::new(engine, self.blocks)?),
        };
        own.upload(engine, values)
    }

    /// Queues the factorisation of a matrix's values, or else of their own.
    pub fn factorise(&mut self, engine: &Engine, twin: Option<&Values>) -> Result<()> {
        let values = twin.or(self.values.as_ref()).expect("values were sent");
        assert_eq!(values.blocks as usize, self.blocks);
        (self.triangles.iter_mut()).try_for_each(|(it, _)| it.factorise(engine, values))
    }

    /// Queues `M^-1 r`, and tells where it will be: in `z`, or for the identity in `r`.
    pub fn apply<'a>(&self, engine: &Engine, r: &'a Vector, z: &'a Vector) -> Result<&'a Vector> {
        let Some((triangles, y)) = &self.triangles else {
            return Ok(r);
        };
        triangles.sweep(engine, 0, [r, y], Some(z))?;
        triangles.sweep(engine, 1, [y, z], Some(y))?;
        Ok(z)
    }
}
