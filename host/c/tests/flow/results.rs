//! A run's summary files, and how far two runs are apart.
//!
//! The files are Fortran records in big-endian order. Each array has one with its name, length and
//! type, and then as many with items as it needs.

use std::collections::BTreeMap;
use std::path::Path;

/// Each array's name, and the bytes of its items.
fn arrays(path: &Path) -> Vec<(String, Vec<u8>)> {
    let bytes = std::fs::read(path).unwrap();
    let mut rest = &bytes[..];
    let mut records = std::iter::from_fn(|| {
        let (&length, after) = rest.split_first_chunk()?;
        let (record, after) = after.split_at(u32::from_be_bytes(length) as usize);
        rest = &after[4..];
        Some(record)
    });
    let mut arrays = Vec::new();
    while let Some(header) = records.next() {
        let count = u32::from_be_bytes(header[8..12].try_into().unwrap()) as usize;
        let width = if matches!(&header[12..], b"CHAR" | b"DOUB") {
            8
        } else {
            4
        };
        let mut items = Vec::new();
        while items.len() < count * width {
            items.extend(records.next().unwrap());
        }
        arrays.push((word(&header[..8]), items));
    }
    arrays
}

fn word(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().into()
}

/// The days of the report steps, the field's rates and the wells' pressures on them.
pub struct Curves(BTreeMap<String, Vec<f64>>);

impl Curves {
    pub fn read(case: &Path) -> Self {
        let specification = BTreeMap::from_iter(arrays(&case.with_extension("SMSPEC")));
        let words = |name: &str| specification[name].chunks(8).map(word);
        // Runs may take other time steps. Those that end a report step are the same.
        let data = arrays(&case.with_extension("UNSMRY"));
        let steps = data.split(|array| array.0 == "SEQHDR");
        let reports = Vec::from_iter(steps.filter_map(|step| step.last()));
        let mut curves = BTreeMap::new();
        for (index, (keyword, well)) in words("KEYWORDS").zip(words("WGNAMES")).enumerate() {
            let name = match &*keyword {
                "TIME" | "FOPR" | "FGPR" | "FWPR" | "FGOR" => keyword,
                "WBHP" => format!("WBHP of {well}"),
                _ => continue,
            };
            let value = |(_, items): &&(_, Vec<u8>)| f32::from_be_bytes(items.as_chunks().0[index]);
            curves.insert(name, reports.iter().map(value).map(f64::from).collect());
        }
        Self(curves)
    }

    /// The largest difference as a share of its curve's peak here, and that curve.
    pub fn distance(&self, other: &Self) -> (f64, &str) {
        assert_eq!(self.0["TIME"], other.0["TIME"]);
        assert!(self.0["TIME"].len() > 1 && self.0["FOPR"][0] > 0.0 && self.0.len() > 3);
        let distances = self.0.iter().map(|(name, own)| {
            let peak = own.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            let differences = own.iter().zip(&other.0[name]).map(|(a, b)| (a - b).abs());
            (differences.max_by(f64::total_cmp).unwrap() / peak, &**name)
        });
        distances.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }
}
