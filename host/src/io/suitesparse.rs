//! SuiteSparse's archives: `NAME/NAME.mtx` or `NAME/NAME.rb`, with `b` in `NAME/NAME_b.mtx`.

use std::io::{self, Read};
use std::path::Path;

use super::contents::Contents;
use super::request::{Request, Wanted, companion};
use super::{harwell_boeing, mtx};
use crate::error::Result;

pub fn parse(source: &mut dyn Read, request: Request) -> Result<Contents> {
    // The tar crate's own messages quote a damaged header's bytes.
    let damaged = |error: io::Error| match error.to_string() {
        cause if cause.starts_with("it unpacks") => request.blame(cause),
        _ => request.blame("the tar archive is cut short or damaged"),
    };
    let mut archive = tar::Archive::new(source);
    let (mut matrix, mut rhs) = (None, None);
    for member in archive.entries().map_err(damaged)? {
        let mut member = member.map_err(damaged)?;
        let name = member.path().map_err(damaged)?.into_owned();
        let slot = match role(&name).filter(|_| member.header().entry_type().is_file()) {
            Some("") => &mut matrix,
            Some("_b") => &mut rhs,
            _ => continue,
        };
        let path = request.path.join(name.strip_prefix("/").unwrap_or(&name));
        let inner = Request::file(&path, Wanted::Matrix);
        let contents = match name.extension().and_then(|it| it.to_str()) {
            Some("mtx") => mtx::parse(&mut member, inner)?,
            Some("rb") => harwell_boeing::parse(&mut member, inner)?,
            _ => continue,
        };
        if slot.replace(contents).is_some() {
            return Err(
                request.blame("this tar archive holds several systems; unpack it, and name one")
            );
        }
    }
    // gzip's checksum comes last.
    io::copy(archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    let mut contents = matrix.ok_or_else(|| {
        request.blame("this tar archive holds no NAME/NAME.mtx or NAME/NAME.rb; unpack it, and name the file inside")
    })?;
    if let Some(rhs) = rhs {
        let rhs = companion(rhs.coo, "b", &contents.coo);
        contents.rhs = Some(rhs.map_err(|cause| request.blame(cause))?);
    }
    request.finish(Ok(contents))
}

/// What a member's stem adds to the name of its folder.
fn role(member: &Path) -> Option<&str> {
    let folder = member.parent()?.file_name()?.to_str()?;
    member.file_stem()?.to_str()?.strip_prefix(folder)
}
