package experiment

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/osubench/analysis"
	"example.com/osubench/benchmarks/result"
)

var restoreShm = &remedy{
	name: "restore-shm", action: "Restoring shared memory", answers: []string{"missing-shm"},
	plan: func(_ *study, t *trial, _ analysis.Finding) (treatment, error) {
		variables := shmVariables(t)
		if len(variables) == 0 {
			return treatment{}, errors.New("the ranks have no setting that is known to turn shared memory off")
		}
		restored := setting(variables)
		hasSettings := restored.tookEffect
		restored.tookEffect = func(changed *trial) bool { return hasSettings(changed) && !changed.shows("missing-shm") }
		return restored, nil
	},
}

// shmSwitches has the value with which each variable leaves shared memory on.
var shmSwitches = map[string]string{
	envShm:              "",
	"MPIR_CVAR_NOLOCAL": "", "MPIR_CVAR_NO_LOCAL": "", "MPIR_CVAR_NUM_CLIQUES": "", "MPIR_CVAR_ODD_EVEN_CLIQUES": "",
	"MPICH_NOLOCAL": "", "MPICH_NO_LOCAL": "",
	"MVP_NOLOCAL": "", "MVP_USE_SHARED_MEM": "1", "MV2_USE_SHARED_MEM": "1",
	"I_MPI_FABRICS": "shm:ofi", "I_MPI_SHM": "",
}

// shmVariables adds shared memory to what the job has, so that the path between hosts stays as it is.
func shmVariables(t *trial) map[string]string {
	variables := present(t, shmSwitches)
	if list := t.Variables["UCX_TLS"]; list != "" && list != "all" {
		variables["UCX_TLS"] = including(list, "sm", "shm", "mm", "posix", "sysv")
	}
	if t.tool() == result.ToolOpenMPI {
		// Version 5 renamed vader to sm, and knows both names.
		if list := t.Variables["OMPI_MCA_btl"]; list != "" {
			variables["OMPI_MCA_btl"] = including(list, "vader", "sm")
		} else if len(variables) == 0 { // it may come from a file of parameters, which a variable overrides
			variables["OMPI_MCA_btl"] = "self,vader,tcp"
		}
		if t.Variables["OMPI_MCA_pml"] == "cm" {
			variables["OMPI_MCA_pml"] = "ob1"
		}
	}
	maps.DeleteFunc(variables, func(name, value string) bool { return t.Variables[name] == value })
	return variables
}

// including returns a list of transports, or of exclusions after ^, that allows the one with these names.
func including(list string, names ...string) string {
	isIt := func(name string) bool { return slices.Contains(names, name) }
	rest, excludes := strings.CutPrefix(list, "^")
	entries := strings.Split(rest, ",")
	switch {
	case !excludes && slices.ContainsFunc(entries, isIt):
		return list
	case !excludes:
		return list + "," + names[0]
	}
	if entries = slices.DeleteFunc(entries, isIt); len(entries) == 0 {
		return ""
	}
	return "^" + strings.Join(entries, ",")
}

var changeEagerLimit = &remedy{
	name: "eager-limit", action: "Changing the protocol for large messages", answers: []string{"latency-cliff"}, tunes: true,
	hunch: forced("protocol for large messages", eagerVariables),
	plan: func(_ *study, t *trial, _ analysis.Finding) (treatment, error) {
		if defaults := present(t, eagerVariables); len(defaults) > 0 {
			return setting(defaults), nil
		}
		_, _, above := steepestStep(t)
		limit := strconv.Itoa(8 * above.Bytes) // three rows of a table, and a header
		switch t.tool() {
		case result.ToolOsubench: // its eager limit is fixed, but not the way in which it copies
			return setting(map[string]string{envCopy: "staged"}), nil
		case result.ToolOpenMPI:
			return setting(map[string]string{
				"OMPI_MCA_btl_vader_eager_limit": limit, "OMPI_MCA_btl_vader_max_send_size": limit,
				"OMPI_MCA_btl_tcp_eager_limit": limit, "OMPI_MCA_btl_tcp_max_send_size": limit, "UCX_RNDV_THRESH": limit,
			}), nil
		case result.ToolIntelMPI:
			return setting(map[string]string{"I_MPI_SHM_EAGER_THRESHOLD": limit, "UCX_RNDV_THRESH": limit}), nil
		case result.ToolMVAPICH2:
			return setting(map[string]string{"MV2_SMP_EAGERSIZE": limit, "MV2_IBA_EAGER_THRESHOLD": limit}), nil
		case result.ToolMPICH, result.ToolMVAPICH:
			return setting(map[string]string{"MPIR_CVAR_CH4_OFI_EAGER_THRESHOLD": limit, "UCX_RNDV_THRESH": limit}), nil
		}
		return treatment{}, errUnknownMPI
	},
}

var errUnknownMPI = errors.New("the settings of this MPI are not known")

var eagerVariables = unset(envCopy, "OMPI_MCA_btl_sm_eager_limit", "OMPI_MCA_btl_vader_eager_limit", "OMPI_MCA_btl_tcp_eager_limit",
	"UCX_RNDV_THRESH", "I_MPI_SHM_EAGER_THRESHOLD", "MV2_SMP_EAGERSIZE", "MV2_IBA_EAGER_THRESHOLD", "MPIR_CVAR_CH4_OFI_EAGER_THRESHOLD")

var changeAlgorithm = &remedy{
	name: "algorithm", action: "Changing the collective algorithm", answers: []string{"latency-cliff"}, tunes: true,
	hunch: forced("collective algorithm", algorithmVariables),
	plan: func(_ *study, t *trial, _ analysis.Finding) (treatment, error) {
		if defaults := present(t, algorithmVariables); len(defaults) > 0 {
			return setting(defaults), nil
		}
		operation, below, above := steepestStep(t)
		switch {
		case t.tool() == result.ToolOsubench && below.Algorithm != above.Algorithm:
			return setting(map[string]string{envAlgorithm: below.Algorithm}), nil
		case t.tool() == result.ToolOsubench || !slices.Contains(collectives, operation):
			return treatment{}, errors.New("no collective changes its algorithm at that size")
		}
		if variables := otherAlgorithm(operation)[t.tool()]; variables != nil {
			return setting(variables), nil
		}
		return treatment{}, errUnknownMPI
	},
}

var collectives = strings.Fields("allgather allgatherv allreduce alltoall alltoallv barrier bcast gather reduce reduce_scatter scatter")

// otherAlgorithm has, for each MPI, the settings for an algorithm that every collective has and that is the same at all sizes.
func otherAlgorithm(operation string) map[string]map[string]string {
	upper := strings.ToUpper(operation)
	mpich := map[string]string{"MPIR_CVAR_DEVICE_COLLECTIVES": "none", "MPIR_CVAR_" + upper + "_INTRA_ALGORITHM": "nb"}
	return map[string]map[string]string{
		result.ToolOpenMPI:  {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1", "OMPI_MCA_coll_tuned_" + operation + "_algorithm": "1"},
		result.ToolIntelMPI: {"I_MPI_ADJUST_" + upper: "1"},
		result.ToolMPICH:    mpich, result.ToolMVAPICH: mpich,
	}
}

var algorithmVariables = func() map[string]string {
	names := []string{envAlgorithm}
	for _, operation := range collectives {
		for _, variables := range otherAlgorithm(operation) {
			names = slices.AppendSeq(names, maps.Keys(variables))
		}
	}
	return unset(names...)
}()

// steepestStep returns the neighbouring rows between which a benchmark slows most.
func steepestStep(t *trial) (benchmark string, below, above result.Point) {
	steepest := 0.0
	for _, run := range t.runs {
		for _, launch := range run.Launches {
			for _, series := range launch.Series {
				for i := 1; i < len(series.Points); i++ {
					from, to := series.Points[i-1], series.Points[i]
					step := to.Value / from.Value
					if series.Unit != result.Microseconds {
						step = 1 / step
					}
					if from.Value > 0 && step > steepest {
						steepest, benchmark, below, above = step, series.Benchmark, from, to
					}
				}
			}
		}
	}
	return benchmark, below, above
}

// knobs lists the variables that the remedies read of a job.
func knobs() []string {
	names := []string{envCheckpoint, "UCX_TLS", "OMPI_MCA_btl", "OMPI_MCA_pml"}
	for _, variables := range []map[string]string{mapVariables, shmSwitches, eagerVariables, algorithmVariables} {
		names = slices.AppendSeq(names, maps.Keys(variables))
	}
	return names
}

func unset(names ...string) map[string]string {
	variables := map[string]string{}
	for _, name := range names {
		variables[name] = ""
	}
	return variables
}

// present returns those of variables that the ranks had.
func present(t *trial, variables map[string]string) map[string]string {
	had := maps.Clone(variables)
	maps.DeleteFunc(had, func(name, _ string) bool { return t.Variables[name] == "" })
	return had
}

// setting gives the ranks variables, and checks that they have them.
func setting(variables map[string]string) treatment {
	return treatment{change: change{variables: variables}, tookEffect: func(t *trial) bool {
		for name, value := range variables {
			if t.Variables[name] != value {
				return false
			}
		}
		return len(t.launch().Ranks) > 0
	}}
}

// forced is the hunch that the library would choose something better than the job's settings do.
func forced(choice string, variables map[string]string) func(*study, *trial) (analysis.Finding, bool) {
	return func(_ *study, t *trial) (analysis.Finding, bool) {
		var settings []string
		for name := range present(t, variables) {
			settings = append(settings, name+"="+t.Variables[name])
		}
		slices.Sort(settings)
		return analysis.Finding{
			ID: "forced-setting", Summary: fmt.Sprintf("The job overrides the library's choice of %s.", choice),
			Evidence: []string{"The ranks have " + strings.Join(settings, " ")}, Fix: "Leave the choice to the library.",
		}, len(settings) > 0
	}
}
