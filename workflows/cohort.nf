include { COMPARE   } from '../modules/compare/main'
include { REPORT    } from '../modules/report/main'
include { closeWith } from './results'

workflow COHORT {
    take:
    plan    // meta, plan
    refusal // meta, why there is no plan
    results // meta, a sample's result or the note of its failure
    gmt     // a file, or []

    main:
    gathered = plan.combine(results.map { _meta, path -> path }.toSortedList { a, b -> a.name <=> b.name }.map { paths -> [paths] })
    COMPARE(gathered, gmt)
    statistics = COMPARE.out.tables.map { _meta, tables -> tables }.ifEmpty([]).map { tables -> [tables] }
    REPORT(gathered.combine(statistics))
    closeWith(REPORT.out.run, refusal)
}
