rule publish:
    input:
        spec=graph.spec("publish"),
        files=graph.inputs("publish"),
        forced=graph.forced(workflow),
    output:
        graph.flag("publish"),
    log:
        graph.log("publish"),
    localrule: True
    conda:
        "../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=graph.megabytes("publish"),
    message:
        "Publishing"
    shell:
        COMMAND


# Makes a published file a target, and an input for the user's rules. `publish` has written it by
# now. As an output of that rule, Snakemake would remove it before a build that may fail.
rule file:
    input:
        graph.inputs("publish"),
        graph.everything()[-1],
        spec=graph.spec("publish", "paper"),
    output:
        update(graph.published()),
    log:
        graph.log("publish", "{file}"),
    wildcard_constraints:
        file=graph.published_names(),
    localrule: True
    conda:
        "../envs/shell.yaml"
    message:
        "Published {wildcards.file}"
    shell:
        CHECK_COMMAND
