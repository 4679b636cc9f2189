//! Reads the jobs of each template in `integrations/`, in terms that both services share.
//!
//! A step, a condition or a variable that this file does not know is a panic, so no change to a template is ignored.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum CiService {
    Azure,
    GitHub,
}

/// What a step does.
pub enum StepAction {
    Checkout,
    Script {
        text: String,
        env: BTreeMap<String, String>,
    },
    /// One artifact, straight into a folder.
    DownloadNamed {
        name: String,
        to: String,
    },
    /// The files whose `ARTIFACT/PATH` matches.
    DownloadMatching {
        pattern: String,
        to: String,
    },
    Publish {
        name: String,
        from: String,
        may_replace: bool,
    },
    PublishTestResults {
        pattern: String,
    },
    /// A cache that misses, or the installer of an SDK that the test provides.
    Nothing,
}

/// The values of a template's inputs and of its service's variables, by the name that the template uses.
pub type Variables = BTreeMap<String, String>;

impl CiService {
    fn template(self) -> Value {
        let text = match self {
            CiService::Azure => include_str!("../../integrations/azure-pipelines.yml"),
            CiService::GitHub => include_str!("../../integrations/github-actions.yml"),
        };
        let strict_booleans = serde_saphyr::options! { strict_booleans: true };
        serde_saphyr::from_str_with_options(text, strict_booleans).unwrap()
    }

    /// Each input with its default, if it has one.
    pub fn inputs(self) -> BTreeMap<String, Option<String>> {
        let template = self.template();
        let default = |input: &Value| input.get("default").map(|it| it.as_str().unwrap_or_default().to_owned());
        match self {
            CiService::Azure => {
                template["parameters"].as_array().unwrap().iter().map(|it| (text(&it["name"]), default(it))).collect()
            }
            CiService::GitHub => {
                let inputs = template["on"]["workflow_call"]["inputs"].as_object().unwrap();
                inputs.iter().map(|(name, input)| (name.clone(), default(input))).collect()
            }
        }
    }

    /// The name by which the template reads an input, given in GitHub's spelling.
    pub fn input(self, name: &str) -> String {
        let is_it = |declared: &String| declared.replace('-', "").eq_ignore_ascii_case(&name.replace('-', ""));
        let declared = self.inputs().into_keys().find(is_it).unwrap_or_else(|| panic!("there is no input {name}"));
        format!("{}.{declared}", if self == CiService::Azure { "parameters" } else { "inputs" })
    }

    fn job(self, name: &str) -> Value {
        let jobs = self.template()["jobs"].take();
        match self {
            CiService::Azure => {
                let id = format!("mtp_conformance_{name}");
                jobs.as_array().unwrap().iter().find(|job| job["job"] == *id).unwrap().clone()
            }
            CiService::GitHub => jobs[name].clone(),
        }
    }

    /// Whether a job starts, given which of the build and the earlier jobs succeeded and which were skipped.
    pub fn starts(self, name: &str, result_of: &dyn Fn(&str) -> &'static str) -> bool {
        let job = self.job(name);
        match job.get("condition").or(job.get("if")).map(text).as_deref() {
            None => match &*text(job.get("dependsOn").unwrap_or(&job["needs"])) {
                "${{ parameters.dependsOn }}" => result_of("build") == "success",
                earlier => result_of(earlier.trim_start_matches("mtp_conformance_")) == "success",
            },
            Some(
                "and(not(canceled()), in(dependencies.mtp_conformance_install.result, 'Succeeded', \
                 'SucceededWithIssues'))",
            ) => result_of("install") == "success",
            Some(
                "${{ inputs.build-result != 'skipped' }}" | "${{ !cancelled() && inputs.build-result != 'skipped' }}",
            ) => result_of("build") != "skipped",
            Some(unknown) => panic!("unknown condition of a job: {unknown}"),
        }
    }

    /// A job's step, unless it has no more. A step may use what an earlier one has set, so each is read when due.
    pub fn step(self, job: &str, index: usize, variables: &Variables, has_passed: bool) -> Option<StepAction> {
        let job = self.job(job);
        let step = job["steps"].get(index)?;
        let runs_after_a_failure = match step.get("condition").or(step.get("if")).map(text).as_deref() {
            Some("succeededOrFailed()" | "${{ !cancelled() }}") => true,
            None
            | Some(
                "and(succeeded(), ne(variables.HARNESS_CACHED, 'true'))"
                | "and(succeeded(), ne(variables.sdkToInstall, ''))"
                | "steps.cache.outputs.cache-hit != 'true'"
                | "inputs.dotnet-version != ''",
            ) => false,
            Some(unknown) => panic!("unknown condition of a step: {unknown}"),
        };
        if !has_passed && !runs_after_a_failure {
            return Some(StepAction::Nothing);
        }
        let mut variables = variables.clone();
        variables.extend(filled_map(&job["variables"], &variables));
        let value = |value: &Value| filled(&text(value), &variables);
        let (kind, with) =
            (step.get("task").or(step.get("uses")).map(text), step.get("inputs").unwrap_or(&step["with"]));
        let action = match kind.as_deref().and_then(|kind| kind.split('@').next()) {
            Some("actions/checkout") => StepAction::Checkout,
            Some("Cache" | "UseDotNet" | "actions/cache" | "actions/setup-dotnet") => StepAction::Nothing,
            Some("DownloadPipelineArtifact") => match with.get("artifactName") {
                Some(name) => StepAction::DownloadNamed { name: value(name), to: value(&with["targetPath"]) },
                None => StepAction::DownloadMatching {
                    pattern: value(&with["itemPattern"]),
                    to: value(&with["targetPath"]),
                },
            },
            Some("actions/download-artifact") => match with.get("name") {
                Some(name) => StepAction::DownloadNamed { name: value(name), to: value(&with["path"]) },
                None => {
                    StepAction::DownloadMatching { pattern: value(&with["pattern"]) + "/**", to: value(&with["path"]) }
                }
            },
            Some("actions/upload-artifact") => StepAction::Publish {
                name: value(&with["name"]),
                from: value(&with["path"]),
                may_replace: with["overwrite"] == true,
            },
            Some("PublishTestResults") => StepAction::PublishTestResults { pattern: value(&with["testResultsFiles"]) },
            Some(unknown) => panic!("unknown action or task: {unknown}"),
            None if step["checkout"] == "self" => StepAction::Checkout,
            None if step["checkout"] == "none" || step.get("${{ each step in parameters.setupSteps }}").is_some() => {
                StepAction::Nothing
            }
            None if step["publish"].is_string() => StepAction::Publish {
                name: value(&step["artifact"]),
                from: value(&step["publish"]),
                may_replace: false,
            },
            None => StepAction::Script {
                text: value(step.get("bash").unwrap_or(&step["run"])),
                env: filled_map(&job["env"], &variables)
                    .into_iter()
                    .chain(filled_map(&step["env"], &variables))
                    .collect(),
            },
        };
        Some(action)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// Fills in each `${{ NAME }}`, `$(NAME)` and `$[ NAME ]`.
fn filled(text: &str, variables: &Variables) -> String {
    let reference = regex::Regex::new(r"\$\{\{ (\S+) \}\}|\$\((\S+?)\)|\$\[ (\S+) \]").unwrap();
    let value = |found: &regex::Captures| {
        let (_, [name]) = found.extract();
        variables.get(name).unwrap_or_else(|| panic!("{name} has no value")).clone()
    };
    reference.replace_all(text, value).into_owned()
}

fn filled_map(map: &Value, variables: &Variables) -> Variables {
    map.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), filled(&text(value), variables))).collect()
}
