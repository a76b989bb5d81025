//! Who owns which row. Each rank keeps the entries of a share of the ids, so none holds all.

use std::collections::HashMap;

use super::ranks::{Ranks, agree, all_to_all};
use crate::error::{Error, Result};

const NOBODY: u64 = u64::MAX;

pub struct Directory<'a> {
    ranks: &'a dyn Ranks,
    owners: HashMap<u64, u64>,
}

impl<'a> Directory<'a> {
    pub fn new(ranks: &'a dyn Ranks, owned: impl Iterator<Item = u64>) -> Result<Self> {
        let claims = all_to_all(ranks, &by_keeper(ranks, owned));
        let mut owners = HashMap::new();
        let entered = claims.iter().zip(0..).try_for_each(|(ids, rank)| {
            ids.iter()
                .try_for_each(|&id| match owners.insert(id, rank) {
                    None => Ok(()),
                    Some(first) => Err(Error::Unsupported(format!(
                        "ranks {first} and {rank} both own the row with the id {id}"
                    ))),
                })
        });
        agree(ranks, entered).map(|()| Self { ranks, owners })
    }

    /// For each rank, those of these ids that it owns.
    pub fn by_owner(&self, ids: impl Iterator<Item = u64>) -> Result<Vec<Vec<u64>>> {
        let questions = by_keeper(self.ranks, ids);
        let owner = |id| self.owners.get(id).copied().unwrap_or(NOBODY);
        let asked = all_to_all(self.ranks, &questions);
        let answers = Vec::from_iter(asked.iter().map(|ids| ids.iter().map(owner).collect()));
        let answers = all_to_all(self.ranks, &answers);
        let mut lists = vec![Vec::new(); self.ranks.count()];
        let mut owned = questions.iter().flatten().zip(answers.iter().flatten());
        let sorted = owned.try_for_each(|(&id, &owner)| {
            let orphan = || Error::Unsupported(format!("no rank owns the row with the id {id}"));
            lists.get_mut(owner as usize).ok_or_else(orphan)?.push(id);
            Ok(())
        });
        lists.iter_mut().for_each(|ids| ids.sort_unstable());
        agree(self.ranks, sorted).map(|()| lists)
    }
}

fn by_keeper(ranks: &dyn Ranks, ids: impl Iterator<Item = u64>) -> Vec<Vec<u64>> {
    let mut lists = vec![Vec::new(); ranks.count()];
    ids.for_each(|id| lists[(id % ranks.count() as u64) as usize].push(id));
    lists
}
