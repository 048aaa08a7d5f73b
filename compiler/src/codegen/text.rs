//! A kernel's C++ with the headers that it needs.

use super::variant::{BATCH, ThreadMapping, Variant};
use crate::kernels::{self, BLOCK_THREADS, File};

/// The three parts of a kernel's source, in their order.
#[derive(Default)]
pub struct Text {
    /// The constants that the headers need.
    pub settings: String,
    pub headers: Vec<File>,
    pub code: String,
}

impl Text {
    /// A fused kernel has a header of its own, and its views can be windows.
    pub(super) fn new(variant: &Variant, reduces: bool, fused: Option<File>, code: String) -> Self {
        let (teams, scans) = (
            matches!(variant.mapping, ThreadMapping::Teams { .. }),
            matches!(variant.mapping, ThreadMapping::Scan { .. }),
        );
        let mut headers = vec![kernels::PRELUDE, kernels::VIEW, kernels::MATH, kernels::ATOMIC, kernels::MAPPING];
        let scatters = variant.combines_sums || variant.has_bins();
        headers.extend((reduces || teams || scatters).then_some(kernels::BLOCK));
        headers.extend(scatters.then_some(kernels::SCATTER));
        headers.extend(teams.then_some(kernels::TEAM));
        headers.extend(scans.then_some(kernels::TILE_STATES));
        headers.extend(reduces.then_some(if scans { kernels::SCAN } else { kernels::REDUCE }));
        headers.extend(fused);
        let has_windows = fused.is_some();
        let index = if variant.wide { "long long" } else { "int" };
        let (threads, has_subdomains) = (variant.threads, variant.views.iter().any(|view| view.is_subdomain));
        let mut settings = format!(
            "using index_t = {index};\nconstexpr int BLOCK_THREADS = {threads};\nconstexpr bool SUBDOMAINS = {has_subdomains}, WINDOWS = {has_windows}, HAS_RESULT = {reduces};\n"
        );
        if let ThreadMapping::Teams { threads, subteam, .. } = variant.mapping {
            settings +=
                &format!("constexpr int TEAM_THREADS = {threads}, SUBTEAM_THREADS = {subteam}, BATCH = {BATCH};\n");
        }
        Self { settings, headers, code }
    }

    /// A hand-written kernel, after its constants and its own header.
    pub fn by_hand(constants: &[(&str, usize)], header: File, code: &str) -> Self {
        let constants =
            constants.iter().map(|(name, value)| format!("constexpr unsigned long long {name} = {value};\n"));
        let settings = format!(
            "using index_t = long long;\nconstexpr int BLOCK_THREADS = {BLOCK_THREADS};\nconstexpr bool HAS_RESULT = true;\n"
        );
        let headers = vec![kernels::PRELUDE, kernels::BLOCK, kernels::DIRECT, header];
        Self { settings: settings + &String::from_iter(constants), headers, code: code.into() }
    }

    pub fn whole(&self) -> String {
        let headers = self.headers.iter().map(|header| header.text);
        [&*self.settings].into_iter().chain(headers).chain([&*self.code]).collect()
    }
}
