/* Lays a message's arrays out as the columns of a table, which the caller owns. Any thread. */
#pragma once

#include "engine/message.h"
#include "formats/csv_table.h"

/* How each kind of table's header begins. */
#define GV_POINTS_HEADER "x_px,y_px,u_px,v_px,zncc,status,"
#define GV_SECTORS_HEADER "sector,x_px,y_px,"
#define GV_MATCHES_HEADER "pair,"

/* From a FIELD message. The second is NULL without sectors. */
gv_csv_table *gv_columns_of_points(const gv_message *message);
gv_csv_table *gv_columns_of_sectors(const gv_message *message);

/* From a MATCHES message. */
gv_csv_table *gv_columns_of_matches(const gv_message *message);
