include { REPORT } from '../modules/report/main'

workflow COHORT {
    take:
    plan    // meta, plan
    results // meta, a sample's summary or the note of its failure

    main:
    gathered = results.map { _meta, path -> path }.toSortedList { a, b -> a.name <=> b.name }.map { paths -> [paths] }
    REPORT(plan.combine(gathered))
    closeWith(REPORT.out.run)
}

// The closing message. A sample without a result makes the exit status 2, but only once all else is published.
def closeWith(runs) {
    def outcome = [findings: [], problems: []]
    def outdir = params.outdir
    def session = workflow
    runs.subscribe { _meta, run -> outcome.putAll(new groovy.json.JsonSlurper().parseText(run.getText('UTF-8') ?: '{}')) }
    session.onComplete {
        if (session.success) {
            log.info((outcome.findings + ["Report: ${outdir}/report.html"]).join('\n'))
        }
        if (session.success && outcome.problems) {
            log.error(outcome.problems.join('\n'))
            nextflow.Global.onCleanup { _session -> System.exit(2) }
        }
    }
}
