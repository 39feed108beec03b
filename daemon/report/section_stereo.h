/* The parts of the report's sections that are for two cameras. Each appends to the page. */
#pragma once

#include "report/sections.h"

bool gv_report_is_stereo(const gv_report *report);

/* Rows of the tables of hardware and of analysis. */
bool gv_report_rig_rows(GString *page, const gv_report *report, GError **error);
void gv_report_stereo_analysis_rows(GString *page, const gv_report *report);

/* Items of the list of limits. */
void gv_report_stereo_limits(GString *page, const gv_report *report);
