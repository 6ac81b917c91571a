//! A report's file: checked before the run, and replaced whole after it.

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use tempfile::NamedTempFile;

#[derive(Debug)]
pub struct Destination<'a>(&'a Path);

impl<'a> Destination<'a> {
    /// Leaves nothing behind, since the run may be interrupted.
    pub fn check(path: &'a Path, workload: Option<&Path>) -> Result<Self> {
        let check = || {
            let existing = match fs::metadata(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    ensure!(!path.is_symlink(), "it is a link to a file that does not exist");
                    File::create_new(path)?;
                    return Ok(fs::remove_file(path)?);
                }
                other => other?,
            };
            // A built-in workload has no file.
            let workload = workload.and_then(|path| fs::metadata(path).ok());
            let identity = |file: &fs::Metadata| (file.dev(), file.ino());
            ensure!(
                workload.is_none_or(|file| identity(&file) != identity(&existing)),
                "it is the workload file; give --html another name"
            );
            ensure!(!existing.is_dir(), "it is a directory; the report needs the name of a file");
            if existing.is_file() {
                File::options().write(true).open(path)?;
                draft_beside(&path.canonicalize()?)?;
            }
            Ok(())
        };
        check().with_context(|| failure(path))?;
        Ok(Self(path))
    }

    pub fn write(&self, page: &str) -> Result<()> {
        let write = || -> Result<()> {
            // A new file has nothing to lose, and a pipe or a device must not be replaced.
            let Some(existing) = fs::metadata(self.0).ok().filter(fs::Metadata::is_file) else {
                return Ok(fs::write(self.0, page)?);
            };
            let target = self.0.canonicalize()?;
            let mut draft = draft_beside(&target)?;
            draft.write_all(page.as_bytes())?;
            draft.as_file().set_permissions(fs::Permissions::from_mode(existing.mode() & 0o777))?;
            draft.persist(target)?;
            Ok(())
        };
        write().with_context(|| failure(self.0))
    }
}

fn draft_beside(target: &Path) -> Result<NamedTempFile> {
    let directory = target.parent().context("it has no directory")?;
    NamedTempFile::new_in(directory).context("its directory takes no new file")
}

fn failure(path: &Path) -> String {
    format!("cannot write the report to {}", path.display())
}
